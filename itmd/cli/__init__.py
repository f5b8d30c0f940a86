"""Thin commands. Heavy imports stay inside the commands that need them, so that the quick ones start quickly."""
