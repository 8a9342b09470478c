"""Finding the exact values in a conversation, and following their changes."""
