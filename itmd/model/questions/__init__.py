"""Which messages to ask the user about."""
