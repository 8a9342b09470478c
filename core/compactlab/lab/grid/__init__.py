"""Policies × answering models over conversations."""
