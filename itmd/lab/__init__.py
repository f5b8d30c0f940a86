"""Experiments: the user's own history, and labelled directories."""
