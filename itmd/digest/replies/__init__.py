"""Reads replies to digests.

`collect` finds each reply, and `authenticate` checks that it is the user's. `text` gets its lines, and `unquote` keeps
those that the user typed. `parse` tells answers from prose by the `grammar`, and `apply` follows them. What an answer
means is the same as in the terminal: see `sorting.asking.choices`.
"""
