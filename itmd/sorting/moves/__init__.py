"""Moves mail, always through the journal.

`request` writes down that a move is wanted, and any thread or process may do that. Whoever holds the account's lock
next lets `execute` check, claim and make it, and `reconcile` close it by where the message then is, also after a
crash. `undo` takes moves and answers back by requesting the opposite moves.
"""
