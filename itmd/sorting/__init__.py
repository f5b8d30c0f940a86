"""The service behind every face of itmd. `passes` runs its parts in turn, for one `Account` at a time.

`sync` brings the store up to date with the mailbox, and learns from what the user did there. `filing` decides where
new mail goes, and `moves` takes it there through the journal. `asking` puts questions and follows the answers, and
`doubts` holds back what an unclear change to the mailbox puts at risk. `reports` gathers what the user is shown.
"""
