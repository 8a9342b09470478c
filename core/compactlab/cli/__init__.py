"""The compactlab command."""
