"""Learning from mail that has no label, for someone who has given only a few answers.

`embedding` places and clusters all the mail. `pseudo_labels` spreads the answers over it, as weak labels.
"""
