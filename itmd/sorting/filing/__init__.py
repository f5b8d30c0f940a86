"""Decides where inbox mail goes.

`decide` is the one policy, a pure function of a message, the model's prediction and the user's `rules`. `judge` gathers
what it needs, and journals its decisions. `new_mail` applies it to each arrival, within `waiting` and the `caps`.
`backlog`, `tidy`, `classify` and `forecast` apply the same policy to mail that the user only wants to see sorted.
"""
