"""The workbench's SQLite database."""
