"""Reads replies to digests.

`collect` finds each reply, and `authenticate` checks that it is the user's. `unquote` keeps the lines that the user
typed. `parse` tells answers from prose by the `grammar`, and `apply` follows them. What an answer means is the same
as in the terminal: see `sorting.asking.choices`.
"""
