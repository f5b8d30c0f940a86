"""Writes and delivers digests.

`contents` gathers the facts from the store, `render` words them, and `deliver` gets the mail out exactly once.
`sort_offer` finds what `sort` would move. `error_notes` writes back when a part of a reply could not be followed.
"""
