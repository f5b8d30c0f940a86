"""How likely a guess is to be right, and how likely is likely enough to file."""
