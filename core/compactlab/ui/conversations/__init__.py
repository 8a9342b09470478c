"""The Conversations page: importing, the list, and one conversation."""
