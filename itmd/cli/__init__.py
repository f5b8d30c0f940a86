"""The `itmd` command.

`main` lists the commands, and imports only the one that is run. Each imports the rest of itmd within its function, so
that `--help` stays quick. A command gets its config and account from `invocation`, calls the layers below, and prints
through `output`, which keeps a message's text from steering the terminal.
"""
