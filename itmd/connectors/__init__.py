"""Mailboxes and feeds behind one small interface. Knows no learning."""
