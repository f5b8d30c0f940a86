"""Tells a message's kind from its headers, structure and wording."""
