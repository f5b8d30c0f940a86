"""Asks by mail, and reads the replies."""
