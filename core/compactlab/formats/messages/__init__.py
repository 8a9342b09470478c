"""Makes one message clean, whichever format it came in: its role, content and time."""
