"""Learning from mail that has no label, for someone who has given only a few answers."""
