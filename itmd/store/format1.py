"""The tables of format 1, as released. They never change: `schema` says what has become of them."""

TABLES = """
CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;

CREATE TABLE folders (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL,
    role TEXT NOT NULL,
    tree TEXT NOT NULL,                -- a feed's name, or '' for the account's own folders
    cursor TEXT,                       -- NULL until it has been listed
    created REAL NOT NULL,
    gone REAL,
    named INTEGER NOT NULL DEFAULT 0,  -- made by an answer, so a topic whatever its name suggests
    wanted INTEGER NOT NULL DEFAULT 0, -- named, and not yet in the mailbox
    fill INTEGER NOT NULL DEFAULT 1,
    keywords TEXT NOT NULL DEFAULT '[]'
);
CREATE UNIQUE INDEX folders_by_name ON folders (name) WHERE gone IS NULL;

-- Narrow, because every pass scans it. What is only shown is in `headers`.
CREATE TABLE messages (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    identity BLOB NOT NULL UNIQUE,
    kind TEXT NOT NULL,
    time REAL NOT NULL,
    first_seen REAL NOT NULL,
    found INTEGER NOT NULL DEFAULT 0,    -- it was there before itmd was
    standing TEXT NOT NULL DEFAULT 'unseen',
    tree TEXT NOT NULL DEFAULT '',
    read_at REAL,
    filed_in INTEGER REFERENCES folders, -- where itmd filed it, while nobody has confirmed or corrected that
    filed_at REAL,
    labelled INTEGER NOT NULL DEFAULT 0  -- kept by triggers, so that the few without a label are quick to find
);
CREATE INDEX messages_unlabelled ON messages (tree) WHERE NOT labelled;
CREATE INDEX messages_by_time ON messages (time);
CREATE INDEX messages_undecided ON messages (tree) WHERE standing IN ('new', 'pending');
CREATE INDEX messages_filed ON messages (filed_in) WHERE filed_in IS NOT NULL;
CREATE INDEX messages_not_mail ON messages (kind) WHERE kind != 'mail';

CREATE TABLE headers (
    message INTEGER PRIMARY KEY REFERENCES messages,
    message_id TEXT NOT NULL,
    sender TEXT NOT NULL,
    sender_name TEXT NOT NULL,
    subject TEXT NOT NULL,
    snippet TEXT NOT NULL,             -- for an unreadable message, why
    list_id TEXT NOT NULL,
    parents TEXT NOT NULL,             -- the last few references, with spaces between
    personal INTEGER NOT NULL
);
CREATE INDEX headers_by_message_id ON headers (message_id);

CREATE TABLE terms (message INTEGER PRIMARY KEY REFERENCES messages, packed BLOB NOT NULL);
CREATE TABLE words (key INTEGER PRIMARY KEY, text TEXT NOT NULL);
CREATE TABLE unsorted_words (key INTEGER NOT NULL, text TEXT NOT NULL); -- empty but during a sync
CREATE TABLE correspondents (address TEXT PRIMARY KEY) WITHOUT ROWID;

-- One row for each copy. Where `flags` and `reviewed` differ, something happened that has yet to be learned from.
CREATE TABLE locations (
    folder INTEGER NOT NULL REFERENCES folders,
    key TEXT NOT NULL,
    message INTEGER REFERENCES messages, -- NULL until fetched
    flags INTEGER,                       -- NULL once it has vanished
    reviewed INTEGER,                    -- the flags at the last review, NULL if it has appeared since
    position INTEGER NOT NULL DEFAULT 0, -- in the listing that showed it, counted from the newest
    found INTEGER NOT NULL DEFAULT 0,    -- it was in the folder's first listing, or is as old
    unlisted INTEGER NOT NULL DEFAULT 0, -- known only from the move that put it there
    PRIMARY KEY (folder, key)
) WITHOUT ROWID;
CREATE INDEX locations_by_message ON locations (message, flags);
CREATE INDEX locations_changed ON locations (message) WHERE flags IS NOT reviewed;
CREATE INDEX locations_unlisted ON locations (unlisted) WHERE unlisted AND flags IS NOT NULL;
CREATE VIEW copies AS SELECT folder, key, message, flags FROM locations WHERE NOT flags & 4; -- 4 is Flag.DELETED

-- A label on a tree's inbox means "stays".
CREATE TABLE labels (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    message INTEGER NOT NULL REFERENCES messages,
    folder INTEGER NOT NULL REFERENCES folders,
    basis INTEGER NOT NULL,
    began REAL NOT NULL,
    ended REAL
);
CREATE UNIQUE INDEX labels_current ON labels (message, folder, basis) WHERE ended IS NULL;
CREATE INDEX labels_by_folder ON labels (folder, ended);
CREATE TRIGGER label_began AFTER INSERT ON labels BEGIN
    UPDATE messages SET labelled = 1 WHERE id = new.message;
END;
CREATE TRIGGER label_ended AFTER UPDATE OF ended ON labels BEGIN
    UPDATE messages SET labelled = EXISTS (SELECT 1 FROM labels WHERE message = new.message AND ended IS NULL)
    WHERE id = new.message;
END;

CREATE TABLE predictions (
    message INTEGER PRIMARY KEY REFERENCES messages,
    tree TEXT NOT NULL,
    recipe TEXT NOT NULL,
    origin TEXT NOT NULL,
    guess INTEGER NOT NULL,            -- a folder, or -1 for a question that was asked before there were any
    evidence BLOB NOT NULL
);

CREATE TABLE decisions (message INTEGER PRIMARY KEY REFERENCES messages, reason TEXT NOT NULL);

CREATE TABLE questions (
    message INTEGER PRIMARY KEY REFERENCES messages,
    purpose INTEGER NOT NULL,
    asked REAL NOT NULL,
    guess INTEGER REFERENCES folders,
    skipped REAL
);

CREATE TABLE runs (id INTEGER PRIMARY KEY AUTOINCREMENT, kind TEXT NOT NULL, started REAL NOT NULL, undone REAL);

CREATE TABLE moves (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    run INTEGER NOT NULL REFERENCES runs,
    message INTEGER NOT NULL REFERENCES messages,
    source INTEGER NOT NULL REFERENCES folders,
    target INTEGER NOT NULL REFERENCES folders,
    key TEXT,                          -- of the source, from when the move is intended
    state TEXT NOT NULL,
    reason TEXT NOT NULL,
    confidence REAL,
    finished REAL,
    undone REAL
);
CREATE INDEX moves_by_message ON moves (message);
CREATE INDEX moves_by_run ON moves (run);
CREATE INDEX moves_open ON moves (message) WHERE finished IS NULL;

CREATE TABLE answers (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    run INTEGER NOT NULL REFERENCES runs,
    message INTEGER NOT NULL REFERENCES messages,
    folder INTEGER NOT NULL REFERENCES folders,
    answered REAL NOT NULL,
    was_left INTEGER NOT NULL,
    covered_by INTEGER REFERENCES messages, -- the message whose answer went for its whole sender or list
    before TEXT NOT NULL,              -- the message's state as JSON, for undo
    undone REAL
);
CREATE INDEX answers_by_message ON answers (message);

CREATE TABLE pins (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    run INTEGER NOT NULL REFERENCES runs,
    message INTEGER NOT NULL REFERENCES messages, -- the one whose answer made it
    sender TEXT,
    list TEXT,
    folder INTEGER NOT NULL REFERENCES folders
);

CREATE TABLE deliveries (
    feed TEXT NOT NULL,
    key TEXT NOT NULL,
    identity BLOB NOT NULL,
    delivered REAL,                    -- NULL while the append may or may not have happened
    PRIMARY KEY (feed, key)
) WITHOUT ROWID;

CREATE TABLE digests (
    token TEXT PRIMARY KEY,
    created REAL NOT NULL,
    unread_since REAL NOT NULL,
    asked TEXT NOT NULL                -- its questions as JSON, in the order of their numbers
);

CREATE TABLE letters (
    identity BLOB PRIMARY KEY,
    token TEXT NOT NULL REFERENCES digests ON DELETE CASCADE,
    reply INTEGER,                     -- that a note is about; NULL for the digest itself
    subject TEXT NOT NULL,
    plain TEXT NOT NULL,
    shown TEXT NOT NULL,
    fate TEXT NOT NULL
);

CREATE TABLE replies (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    token TEXT NOT NULL REFERENCES digests ON DELETE CASCADE,
    message_id TEXT NOT NULL,
    written REAL NOT NULL,
    dated REAL NOT NULL,               -- as it claims; with `words`, its answers, this gives a second copy away
    words TEXT NOT NULL,
    run INTEGER NOT NULL REFERENCES runs,
    complaints TEXT NOT NULL DEFAULT '[]',
    closed INTEGER NOT NULL DEFAULT 0  -- it needs no note
);
CREATE TABLE read_replies (message INTEGER PRIMARY KEY REFERENCES messages);
CREATE TABLE posted_replies (id INTEGER PRIMARY KEY, raw BLOB NOT NULL, arrival REAL NOT NULL);

CREATE TABLE sources (name TEXT PRIMARY KEY, last_ok REAL, failing_since REAL, error TEXT, reported INTEGER);
"""
