"""A Maildir on disk, shared with mail clients, mail servers and sync tools.

`mailbox` fulfils the connectors' contract. It finds the folders with `layout`, and their messages with `listing`.
Programs differ in how they spell a folder's name on the disk, and a sync tool that does not see a folder takes what
is moved there for deleted. So `spelling` makes each new folder like those that are there, and `sync_tools` tells
which tool is at work. `disk` writes durably, and `dovecot` keeps that server's own files in step.
"""
