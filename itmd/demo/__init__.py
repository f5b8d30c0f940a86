"""The whole loop, with the real commands, on an invented mailbox."""
