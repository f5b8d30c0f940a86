"""The local page: a Flask application behind a secret address, on loopback.

`views` render the store and `actions` write it; neither touches the mailbox, which the account's worker does once it is
woken. Slow work on models runs in `background`, so a view comes at once and may lack a part. The scripts ask again
until it is whole, and then whenever the store has changed. A *source* is an account or a feed, and each has its views.
"""
