"""Tells a message's kind from its headers, structure and wording.

`authors` reads the headers: is it from a person, a list or a program? `cues` finds the groups of phrases, from
`languages/*.toml`, in the subject and the first sentences. `rules.toml` says which groups in one sentence speak for
which kind, and `wording` applies them. `adverts` tells what sells from what only looks like it. `actions` tells what
can't wait, by `actions.toml` and with `dates`. `recognise` weighs all that, and `asking` tells whether a person asks
something. See docs/kinds.md.
"""
