"""Requests, makes and takes back moves, all through the journal."""
