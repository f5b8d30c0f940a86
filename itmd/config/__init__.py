"""The config: one TOML file, read into frozen structs.

`schema` has every key with its type and default. `reading` lets msgspec check a file against it, and puts the complaint
in plain words. `loading` checks what types can't, such as the digest's `schedule`. `writing` edits the file, and keeps
the user's comments and layout.
"""
