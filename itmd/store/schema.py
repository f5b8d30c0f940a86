"""The store's migrations. A released one never changes: add another, and raise `database.VERSION`."""

from __future__ import annotations

from sqlite_utils import Database, Migrations

from itmd.store import format1, format3

migrations = Migrations("itmd")

_RENAMED_COLUMNS = (
    ("messages", "kind", "category"),
    ("messages", "standing", "filing_state"),
    ("locations", "reviewed", "interpreted"),
    ("predictions", "recipe", "signature"),
)

_FORMAT_2 = """
ALTER TABLE folders ADD former_names TEXT NOT NULL DEFAULT '[]'; -- settings under these names follow it
ALTER TABLE folders ADD successor INTEGER REFERENCES folders;    -- has taken over its mail, and what it taught
INSERT INTO facts VALUES ('folder revision', 0);
CREATE TRIGGER folder_added AFTER INSERT ON folders BEGIN
    UPDATE facts SET value = random() WHERE name = 'folder revision';
END;
CREATE TRIGGER folder_changed AFTER UPDATE ON folders BEGIN
    UPDATE facts SET value = random() WHERE name = 'folder revision';
END;

ALTER TABLE messages ADD kind TEXT NOT NULL DEFAULT 'other';
ALTER TABLE messages ADD waited INTEGER NOT NULL DEFAULT 0;   -- it has begun to wait for its reader
ALTER TABLE messages ADD outdated INTEGER NOT NULL DEFAULT 0; -- it must be read from the mailbox again
CREATE INDEX messages_outdated ON messages (outdated) WHERE outdated;
UPDATE messages SET outdated = 1, kind = (
    SELECT CASE WHEN list_id != '' THEN 'list' WHEN personal THEN 'personal' ELSE 'other' END
    FROM headers WHERE message = messages.id
) WHERE category = 'mail';

ALTER TABLE headers ADD recipients TEXT NOT NULL DEFAULT ''; -- To, Cc and Delivered-To, with spaces between
ALTER TABLE headers ADD warnings TEXT NOT NULL DEFAULT '';   -- the headers that mark it as forged or spam, likewise
ALTER TABLE headers ADD tested TEXT NOT NULL DEFAULT '{}';   -- the values of the headers that rules test, as JSON

-- Each message that came as new mail, and the first guess at it. Never overwritten, whatever the model becomes.
CREATE TABLE arrivals (message INTEGER PRIMARY KEY REFERENCES messages, tree TEXT NOT NULL, guess INTEGER);
INSERT INTO arrivals SELECT message, tree, guess FROM predictions WHERE origin = 'arrival';
INSERT OR IGNORE INTO arrivals SELECT id, tree, NULL FROM messages WHERE filing_state = 'new';
INSERT OR IGNORE INTO arrivals
    SELECT message, tree, NULL FROM moves JOIN runs ON runs.id = run JOIN folders ON folders.id = source
    WHERE kind = 'run';

ALTER TABLE moves ADD rule TEXT;    -- the key of the rule or pin that chose the folder
ALTER TABLE moves ADD dropped TEXT; -- a `journal.Drop`
ALTER TABLE moves ADD refusal TEXT; -- the mailbox's words, if it refused
UPDATE moves SET dropped = CASE
    WHEN reason = 'you changed your mind' THEN 'withdrawn'
    WHEN reason = 'you stopped it' THEN 'stopped'
    WHEN reason = 'it had been moved or deleted' THEN 'gone'
    WHEN reason = 'you had flagged or placed it' THEN 'held'
    WHEN reason LIKE '% no longer takes mail' THEN 'closed'
    WHEN reason = 'its target could not be read' THEN 'unreadable'
    WHEN reason LIKE 'it is back, %' THEN 'back'
    WHEN reason = 'the store was restored' THEN 'restored'
    ELSE 'refused' END WHERE state = 'dropped';
UPDATE moves SET refusal = reason WHERE dropped = 'refused';
UPDATE moves SET rule = 'pin ' || coalesce(
    (SELECT max(pins.id) FROM answers JOIN pins ON pins.run = answers.run AND pins.message = covered_by
     WHERE answers.run = moves.run AND answers.message = moves.message),
    (SELECT max(id) FROM pins WHERE pins.run < moves.run AND folder = target AND instr(
        reason, coalesce('mail from ' || sender, 'the list ' || list) || ' is pinned to ') = 1)
) WHERE id IN (SELECT moves.id FROM moves WHERE reason LIKE '% is pinned to %' OR reason LIKE 'you answered for all %');

ALTER TABLE pins ADD kind TEXT;
ALTER TABLE pins ADD is_group INTEGER NOT NULL DEFAULT 0; -- accepted as a whole group, so it yields to better evidence

UPDATE answers SET before = json_remove(
    json_set(before, '$.filing_state', json_extract(before, '$.standing')), '$.standing');
UPDATE labels SET basis = 9 WHERE basis = 4 AND ended IS NULL AND ( -- from ANSWERED to COVERED
    SELECT covered_by FROM answers WHERE answers.message = labels.message AND undone IS NULL ORDER BY id DESC
) IS NOT NULL;
UPDATE answers SET before = json_set(before, '$.labels."' || (
    SELECT folder FROM answers AS earlier WHERE earlier.message = answers.message AND earlier.id < answers.id
    AND earlier.undone IS NULL ORDER BY id DESC) || '"', 9
) WHERE json_extract(before, '$.labels."' || (
    SELECT iif(covered_by, folder, 0) FROM answers AS earlier WHERE earlier.message = answers.message
    AND earlier.id < answers.id AND earlier.undone IS NULL ORDER BY id DESC) || '"') = 4;

DELETE FROM facts WHERE name LIKE 'situation:%' OR name LIKE 'trained:%';
UPDATE facts SET name = replace(name, 'outlook:', 'gate:') WHERE name LIKE 'outlook:%';
"""


@migrations()
def first_tables(db: Database) -> None:
    db.executescript(format1.TABLES)


@migrations()
def kinds_rules_and_history(db: Database) -> None:
    # Not `transform`, which copies each table, and can't keep partial indexes and triggers.
    for table, old, new in _RENAMED_COLUMNS:
        db.execute(f"ALTER TABLE {table} RENAME {old} TO {new}")
    db.executescript(_FORMAT_2)


@migrations()
def doubts_and_forgetting(db: Database) -> None:
    format3.upgrade(db)
