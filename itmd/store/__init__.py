"""One SQLite file for each account, and every query on it.

`database` opens it, and `schema` brings an older one up to date. `messages` holds what each message says, `locations`
where its copies are, and `states` its labels. `journal` lists the moves, and `evidence` turns all that into arrays for
the model. `backup` copies the file each day, and `forgetting` erases what deleted mail said from it and its copies.
"""
