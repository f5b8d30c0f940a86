"""Writes and delivers digests."""
