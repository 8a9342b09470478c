"""Moved to packing.py."""

from compactlab.store.packing import UnreadableValueError, now, pack, to_bytes, unpack

__all__ = ["UnreadableValueError", "now", "pack", "to_bytes", "unpack"]
