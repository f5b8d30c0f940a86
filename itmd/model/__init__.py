"""Learning on arrays. Knows no mailbox, database or clock."""
