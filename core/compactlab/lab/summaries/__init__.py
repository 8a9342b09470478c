"""Comparing summaries: what each keeps by itself, and what it gets wrong."""
