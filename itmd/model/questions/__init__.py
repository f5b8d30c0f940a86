"""Which messages to ask the user about.

`choose` shares a round out among questions that test the model and questions that teach it. The first of those that
teach are about `typical` mail; later ones are about what a strategy (`strategies`, `measures`) finds most doubtful.
`twins` keeps one round from asking the same thing twice.
"""
