"""From bytes to text and JSON values: archives, workbooks, encodings and damaged JSON."""
