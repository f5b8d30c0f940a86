"""What the terminal, the page and the digest show, as plain values that each words in its own way.

`status` reads only the store, so it is quick. `explain` and `message` say why one message is where it is, `activity`
lists the moves, `folders` the tree, `model` what has been learned, and `trends` how well it has gone. None of them
changes the mailbox. `activity` and `folders` also hold the small changes that their views offer.
"""
