"""Brings the store up to date with the mailbox, and learns from what the user did there."""
