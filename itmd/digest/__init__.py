"""The daily mail that says what waits and what was filed, and asks a few questions.

`sending` is the way in. It asks `timing` whether a digest is due, and `addresses` where it goes. `outgoing` writes and
delivers it, and `replies` reads the answers. A random token in each digest ties a reply to its questions.
"""
