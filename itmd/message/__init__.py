"""Reads the bytes of a message into what the learner and the user need of it.

`parse` cuts the header from the body (`entity`), reads the fields (`headers`) and walks the MIME parts for the text
(`mime`, `markup`). It forgives what mail programs get wrong, and `limits` bounds its time and memory. `identity` says
when two copies are one message, and `counting` turns a message into terms.
"""
