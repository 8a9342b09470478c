"""Moved to naming.py."""

from compactlab.lab.naming import distinct

__all__ = ["distinct"]
