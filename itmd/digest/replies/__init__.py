"""Finds the user's replies to digests, and follows them."""
