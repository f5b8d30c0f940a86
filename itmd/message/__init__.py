"""Bytes to a parsed message, and a parsed message to term counts."""
