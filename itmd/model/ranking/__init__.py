"""Orders the few folders that the experts find likeliest for a message, and gives the chance of each.

A pair of message and folder is described by features that mean the same in any mailbox: how alike the message and the
folder's mail are (`neighbours`), and what else is known of the two (`history`). So one set of `weights`, fitted across
many mailboxes, serves a new one from its first day.
"""
