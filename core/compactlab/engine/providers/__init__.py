"""What each provider refuses, and the least change to a message that makes it acceptable."""
