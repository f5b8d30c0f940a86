"""The classifiers that each score every folder for a message."""
