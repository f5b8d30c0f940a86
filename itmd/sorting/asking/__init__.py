"""Questions for the user, and what their answers mean.

`questions` picks what to ask. `choices` reads a typed answer as a `Choice`, and `answers` follows it: it teaches at
once and requests the move. Terminal, page and digest all go that way. `interview` remembers one person's steps, so
that each can be undone.
"""
