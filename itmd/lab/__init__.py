"""Experiments, which never change a mailbox.

`evaluate` replays the user's own history. `simulation` lets a student ask about a `corpus` of labelled directories and
records how it learns: the daemon's own learner, or the methods of the two papers. A `batch` file names them.
"""
