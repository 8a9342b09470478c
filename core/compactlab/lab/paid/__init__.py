"""Calls that cost money: the estimate before, the cap during, and the bill after."""
