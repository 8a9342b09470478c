"""Gathers the records and rows of a file into conversations."""
