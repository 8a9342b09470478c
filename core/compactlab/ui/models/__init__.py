"""The Models page: adding, testing, editing and removing the user's models."""
