"""Brings the store up to date with the mailbox, and learns from what the user did there.

`mirror` lists the folders, gives each its role by `roles`, and has `fetch` read the copies that are unknown. `arrivals`
tells which of those are new mail, and `renames` which folders are old ones under a new name. `user_actions` then turns
each message's moves into labels. Where many moves belong together, `succession` and `returns` follow them or ask.
"""
