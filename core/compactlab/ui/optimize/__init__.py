"""The Optimize page: Search and Replay."""
