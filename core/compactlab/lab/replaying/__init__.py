"""A policy run turn by turn, as production would run it: tokens, lost facts and cost."""
