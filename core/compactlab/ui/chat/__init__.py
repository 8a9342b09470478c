"""The Chat page: recording a conversation under the working policy."""
