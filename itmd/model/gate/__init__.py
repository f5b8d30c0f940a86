"""How likely a guess is to be right, and how likely is likely enough to file.

Each guess is stored with its `features`. Once the truth is known it is an outcome, and `calibration` fits a correction
of the ranker's chances to those. `threshold` then finds the confidence that meets the user's target, or pauses filing.
"""
