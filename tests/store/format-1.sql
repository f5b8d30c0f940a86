-- A store of format 1, with three invented messages. Never edit it.
BEGIN TRANSACTION;
CREATE TABLE "_sqlite_migrations" (
   "id" INTEGER PRIMARY KEY,
   "migration_set" TEXT,
   "name" TEXT,
   "applied_at" TEXT
);
INSERT INTO "_sqlite_migrations" VALUES(1,'itmd','first_tables','2026-12-31 13:22:59.280518+00:00');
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
INSERT INTO "answers" VALUES(1,2,1,3,1.79872338020565128327e+09,0,NULL,'{"standing":"backlog","tree":"","read_at":null,"filed_in":null,"filed_at":null,"labels":{}}',NULL);
CREATE TABLE correspondents (address TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE decisions (message INTEGER PRIMARY KEY REFERENCES messages, reason TEXT NOT NULL);
INSERT INTO "decisions" VALUES(3,'mail from travel.example is pinned to Travel');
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
CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
INSERT INTO "facts" VALUES('backed up','1798723379.9084268');
INSERT INTO "facts" VALUES('backup tried','null');
INSERT INTO "facts" VALUES('mailbox','"mail"');
INSERT INTO "facts" VALUES('outlook:','["Only 0 of the 20 guesses that it needs have been checked. File mail or answer questions.", 0, null, 0.0]');
INSERT INTO "facts" VALUES('situation:','715193373');
INSERT INTO "facts" VALUES('trained:','{"recipe": "3-blend-e5fc330c", "label": 1}');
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
INSERT INTO "folders" VALUES(1,'Travel','topic','','',1.79872337936458730699e+09,NULL,0,0,1,'[]');
INSERT INTO "folders" VALUES(2,'INBOX','inbox','','',1.79872337936458730699e+09,NULL,0,0,1,'[]');
INSERT INTO "folders" VALUES(3,'Chess','topic','','',1.79872338020555114744e+09,NULL,1,0,1,'[]');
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
INSERT INTO "headers" VALUES(1,'<2.3944776678@example.org>','writer2@chess.example','','gambit rook castling','opening rating pawn pawn rating endgame opening opening gambit knight bishop rating rook castling rook week next week have with with and this next for today will with and today','','',1);
INSERT INTO "headers" VALUES(2,'<1.3626764237@example.org>','writer1@travel.example','','train flight luggage','itinerary passport itinerary seat itinerary luggage departure booking hotel hotel hotel seat itinerary train airport from you and and thanks this will this this please for will have will the','','',1);
INSERT INTO "headers" VALUES(3,'<3.1361705852@example.org>','writer2@travel.example','','gate luggage booking','booking booking ticket ticket passport hotel seat departure itinerary departure departure itinerary train luggage airport with today thanks next from week from have please week next today and from have','','',1);
CREATE TABLE labels (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    message INTEGER NOT NULL REFERENCES messages,
    folder INTEGER NOT NULL REFERENCES folders,
    basis INTEGER NOT NULL,
    began REAL NOT NULL,
    ended REAL
);
INSERT INTO "labels" VALUES(1,2,1,1,1.79872337938157582284e+09,NULL);
INSERT INTO "labels" VALUES(2,1,3,4,1.79872338020565128327e+09,NULL);
CREATE TABLE letters (
    identity BLOB PRIMARY KEY,
    token TEXT NOT NULL REFERENCES digests ON DELETE CASCADE,
    reply INTEGER,                     -- that a note is about; NULL for the digest itself
    subject TEXT NOT NULL,
    plain TEXT NOT NULL,
    shown TEXT NOT NULL,
    fate TEXT NOT NULL
);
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
INSERT INTO "locations" VALUES(1,'1700000001.M1.client',2,1,1,0,1,0);
INSERT INTO "locations" VALUES(1,'1798723380.M114487P7090R926abf2d51b36209.vm',3,0,0,0,0,0);
INSERT INTO "locations" VALUES(3,'1798723380.M220243P7090R198d286d7d2363b3.vm',1,0,0,0,0,0);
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
INSERT INTO "messages" VALUES(1,X'A8F92DA17D79101D1C5920A70043F0C7','mail',1700000120.0,1.79872337937771987915e+09,1,'held','',NULL,NULL,NULL,1);
INSERT INTO "messages" VALUES(2,X'C5BF234FD3D6464B2AF83311F44EE8DE','mail',1700000060.0,1.79872337937771987915e+09,1,'held','',1.79872337938157582284e+09,NULL,NULL,1);
INSERT INTO "messages" VALUES(3,X'9EB771D0210D9D57C193CB59E8FEEF95','mail',1700000180.0,1.79872337998300766944e+09,0,'filed','',NULL,1,1.7987233801173768044e+09,0);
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
INSERT INTO "moves" VALUES(1,1,3,2,1,'1700000003.M3.client','done','mail from travel.example is pinned to Travel',NULL,1.7987233801173768044e+09,NULL);
INSERT INTO "moves" VALUES(2,2,1,2,3,'1700000002.M2.client','done','you answered',NULL,1.79872338023382902141e+09,NULL);
CREATE TABLE pins (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    run INTEGER NOT NULL REFERENCES runs,
    message INTEGER NOT NULL REFERENCES messages, -- the one whose answer made it
    sender TEXT,
    list TEXT,
    folder INTEGER NOT NULL REFERENCES folders
);
INSERT INTO "pins" VALUES(1,2,1,'writer2@chess.example',NULL,3);
CREATE TABLE posted_replies (id INTEGER PRIMARY KEY, raw BLOB NOT NULL, arrival REAL NOT NULL);
CREATE TABLE predictions (
    message INTEGER PRIMARY KEY REFERENCES messages,
    tree TEXT NOT NULL,
    recipe TEXT NOT NULL,
    origin TEXT NOT NULL,
    guess INTEGER NOT NULL,            -- a folder, or -1 for a question that was asked before there were any
    evidence BLOB NOT NULL
);
INSERT INTO "predictions" VALUES(3,'','3-blend-e5fc330c','arrival',1,X'000040410000000045CCB13E000000005DCAF43FAC78D23E0000000000000000CDCCCC3D000000000F4FB03E00000000000000001872313F0000000000000000');
CREATE TABLE questions (
    message INTEGER PRIMARY KEY REFERENCES messages,
    purpose INTEGER NOT NULL,
    asked REAL NOT NULL,
    guess INTEGER REFERENCES folders,
    skipped REAL
);
CREATE TABLE read_replies (message INTEGER PRIMARY KEY REFERENCES messages);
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
CREATE TABLE runs (id INTEGER PRIMARY KEY AUTOINCREMENT, kind TEXT NOT NULL, started REAL NOT NULL, undone REAL);
INSERT INTO "runs" VALUES(1,'run',1.79872338009820127487e+09,NULL);
INSERT INTO "runs" VALUES(2,'answer',1.7987233802051482201e+09,NULL);
CREATE TABLE sources (name TEXT PRIMARY KEY, last_ok REAL, failing_since REAL, error TEXT, reported INTEGER);
INSERT INTO "sources" VALUES('home',1.79872338013267397882e+09,NULL,NULL,NULL);
CREATE TABLE terms (message INTEGER PRIMARY KEY REFERENCES messages, packed BLOB NOT NULL);
INSERT INTO "terms" VALUES(1,X'C3D4350E0003222689D80003F97D1AC900020BEDC1180001E79529610001B0A6090400017089F2ED0001AEF4FC9B0002C60C3D890001C0695A5B00023C102F04000240EA7ED200010EE2909800036D9BF50700022782EEFE0001F80975EF0001C5A6D4B300024EBEE61D0001E79529610101AEF4FC9B0101C60C3D890101177966B710013F3452E31001878C16111101531AD76D11016F25D5EF1201DF1E5C221401');
INSERT INTO "terms" VALUES(2,X'F63822FF0004086EA2B5000166365C3D0002DAC80759000171C6E9450001DEED0CE00001D95E53030003A3E4665C0001C2F7917E000170A11AB9000116786B6600016D9BF50700025E36E50600012782EEFE00034EBEE61D0003EA2F059A0001F80975EF000140EA7ED20001E66D453C0001A3E4665C01010EE657C20101DAC807590101ADC58E951001E8EDA7891001878C1611110147F1E5E41101BB352EF71201B2786FC41401');
INSERT INTO "terms" VALUES(3,X'DEED0CE00002A3ADA0970002086EA2B50001D95E5303000166365C3D000171C6E9450003F63822FF0002A3E4665C0001DAC807590001C2F7917E00010EE290980001C5A6D4B300025E36E50600013C102F04000270A11AB90003C0695A5B000240EA7ED20002EA2F059A00016D9BF507000194982BB80101DAC807590101DEED0CE001015F7146BC1001E8EDA7891001878C16111101B5452DCD1101637EC3D912019BAF9BDA1401');
CREATE TABLE unsorted_words (key INTEGER NOT NULL, text TEXT NOT NULL);
CREATE TABLE words (key INTEGER PRIMARY KEY, text TEXT NOT NULL);
INSERT INTO "words" VALUES(55795417,'hotel');
INSERT INTO "words" VALUES(67741360,'knight');
INSERT INTO "words" VALUES(70193212,'next');
INSERT INTO "words" VALUES(115684958,'thanks');
INSERT INTO "words" VALUES(133536621,'and');
INSERT INTO "words" VALUES(238408899,'opening');
INSERT INTO "words" VALUES(286690439,'to:me@example.org');
INSERT INTO "words" VALUES(415362315,'endgame');
INSERT INTO "words" VALUES(501661262,'will');
INSERT INTO "words" VALUES(1011183078,'the');
INSERT INTO "words" VALUES(1029453414,'seat');
INSERT INTO "words" VALUES(1172948593,'departure');
INSERT INTO "words" VALUES(1493682394,'luggage');
INSERT INTO "words" VALUES(1532651968,'week');
INSERT INTO "words" VALUES(1550247075,'train');
INSERT INTO "words" VALUES(1630115303,'gambit');
INSERT INTO "words" VALUES(1718319126,'you');
INSERT INTO "words" VALUES(2123495362,'airport');
INSERT INTO "words" VALUES(2302479558,'castling');
INSERT INTO "words" VALUES(2309484008,'domain:travel.example');
INSERT INTO "words" VALUES(2509161901,'from:writer1@travel.example');
INSERT INTO "words" VALUES(2543889827,'ticket');
INSERT INTO "words" VALUES(2559631886,'with');
INSERT INTO "words" VALUES(2584031210,'please');
INSERT INTO "words" VALUES(2617046190,'rook');
INSERT INTO "words" VALUES(3017057989,'today');
INSERT INTO "words" VALUES(3047321096,'passport');
INSERT INTO "words" VALUES(3076946199,'from:writer2@chess.example');
INSERT INTO "words" VALUES(3089864852,'gate');
INSERT INTO "words" VALUES(3105530224,'from');
INSERT INTO "words" VALUES(3158733151,'from:writer2@travel.example');
INSERT INTO "words" VALUES(3260540430,'flight');
INSERT INTO "words" VALUES(3373956601,'pawn');
INSERT INTO "words" VALUES(3531532864,'have');
INSERT INTO "words" VALUES(3632866850,'rating');
INSERT INTO "words" VALUES(3653467747,'subject:gate luggage booking');
INSERT INTO "words" VALUES(3758943710,'booking');
INSERT INTO "words" VALUES(3813815359,'domain:chess.example');
INSERT INTO "words" VALUES(3992095088,'bishop');
INSERT INTO "words" VALUES(4017424888,'for');
INSERT INTO "words" VALUES(4023723375,'subject:gambit rook castling');
INSERT INTO "words" VALUES(4147000763,'subject:train flight luggage');
INSERT INTO "words" VALUES(4277043751,'this');
INSERT INTO "words" VALUES(4280432886,'itinerary');
CREATE UNIQUE INDEX "idx__sqlite_migrations_migration_set_name"
    ON "_sqlite_migrations" ("migration_set", "name");
CREATE UNIQUE INDEX folders_by_name ON folders (name) WHERE gone IS NULL;
CREATE INDEX messages_unlabelled ON messages (tree) WHERE NOT labelled;
CREATE INDEX messages_by_time ON messages (time);
CREATE INDEX messages_undecided ON messages (tree) WHERE standing IN ('new', 'pending');
CREATE INDEX messages_filed ON messages (filed_in) WHERE filed_in IS NOT NULL;
CREATE INDEX messages_not_mail ON messages (kind) WHERE kind != 'mail';
CREATE INDEX headers_by_message_id ON headers (message_id);
CREATE INDEX locations_by_message ON locations (message, flags);
CREATE INDEX locations_changed ON locations (message) WHERE flags IS NOT reviewed;
CREATE INDEX locations_unlisted ON locations (unlisted) WHERE unlisted AND flags IS NOT NULL;
CREATE VIEW copies AS SELECT folder, key, message, flags FROM locations WHERE NOT flags & 4;
CREATE UNIQUE INDEX labels_current ON labels (message, folder, basis) WHERE ended IS NULL;
CREATE INDEX labels_by_folder ON labels (folder, ended);
CREATE TRIGGER label_began AFTER INSERT ON labels BEGIN
    UPDATE messages SET labelled = 1 WHERE id = new.message;
END;
CREATE TRIGGER label_ended AFTER UPDATE OF ended ON labels BEGIN
    UPDATE messages SET labelled = EXISTS (SELECT 1 FROM labels WHERE message = new.message AND ended IS NULL)
    WHERE id = new.message;
END;
CREATE INDEX moves_by_message ON moves (message);
CREATE INDEX moves_by_run ON moves (run);
CREATE INDEX moves_open ON moves (message) WHERE finished IS NULL;
CREATE INDEX answers_by_message ON answers (message);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('folders',3);
INSERT INTO "sqlite_sequence" VALUES('messages',3);
INSERT INTO "sqlite_sequence" VALUES('labels',2);
INSERT INTO "sqlite_sequence" VALUES('runs',2);
INSERT INTO "sqlite_sequence" VALUES('moves',2);
INSERT INTO "sqlite_sequence" VALUES('answers',1);
INSERT INTO "sqlite_sequence" VALUES('pins',1);
COMMIT;
PRAGMA user_version = 1;
