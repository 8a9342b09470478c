"""Bringing back the old turns that bear on the current question."""
