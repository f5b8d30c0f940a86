"""Mailboxes and feeds behind one small interface. Knows no learning.

`base` is the contract, and `opening` picks the connector for an account's or a feed's settings. Nothing else asks
which kind it is. The other modules here are what the protocols share: secrets, TLS and the wording of failures.
"""
