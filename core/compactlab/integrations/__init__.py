"""Thin adapters that run a policy inside other frameworks."""
