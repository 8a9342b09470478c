"""Readers for conversation files."""
