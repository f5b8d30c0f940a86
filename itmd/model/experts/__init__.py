"""The classifiers that each score every folder for a message.

To add one, write a dataclass that follows `base.Expert`, and name it in `ensemble.MODELS`. Its scores count in the
blend at once, with a weight of 1. `benchmarks/fit.py` then finds its real weight, and teaches the ranker to use it.
"""
