"""A Maildir on disk, shared with mail clients, Dovecot and sync tools."""
