-- What the first release stored once it had sent a digest with three questions. Never edit it.
INSERT INTO "digests" VALUES('u3bk57dwbx7a9wd9xinq',1.79875344626824426649e+09,1.79875344483679127692e+09,'[{"message":3,"tree":"","place":2,"options":[{"name":"Travel","folder":1},{"name":"Chess","folder":null}]},{"message":4,"tree":"","place":2,"options":[{"name":"Travel","folder":1},{"name":"Hotel","folder":null}]},{"message":2,"tree":"","place":2,"options":[{"name":"Travel","folder":1},{"name":"Picnic","folder":null}]}]');
INSERT INTO "facts" VALUES('backed up','1798753445.9485424');
INSERT INTO "facts" VALUES('backup tried','null');
INSERT INTO "facts" VALUES('digest owed','null');
INSERT INTO "facts" VALUES('digest tried','1798753446.2484834');
INSERT INTO "facts" VALUES('mailbox','"mail"');
INSERT INTO "facts" VALUES('outlook:','["It has not yet seen mail go to two different places. File mail or answer questions.", 0, null, 0.0]');
INSERT INTO "facts" VALUES('situation:','715193373');
INSERT INTO "facts" VALUES('trained:','{"recipe": "3-blend-e5fc330c", "label": 1}');
INSERT INTO "folders" VALUES(1,'Travel','topic','','878bfa06aab67920e4a6a0577479b2b4 2154738.1798753438461034285.1798753438461034285/2154724.1798753438461034285.1798753438461034285',1.79875344483679127692e+09,NULL,0,0,1,'[]');
INSERT INTO "folders" VALUES(2,'INBOX','inbox','','3a0f573b3d2708d0e4a6a0577479b2b4 2154856.1798753438488844138.1798753438488844138/2154850.1798753438485034284.1798753438485034284',1.79875344483679127692e+09,NULL,0,0,1,'[]');
INSERT INTO "headers" VALUES(1,'','desk@flight.example','','flight','About the flight.','','',1);
INSERT INTO "headers" VALUES(2,'','desk@picnic.example','','picnic','About the picnic.','','',1);
INSERT INTO "headers" VALUES(3,'','desk@chess.example','','chess','About the chess.','','',1);
INSERT INTO "headers" VALUES(4,'','desk@hotel.example','','hotel','About the hotel.','','',1);
INSERT INTO "labels" VALUES(1,1,1,1,1.79875344493524956706e+09,NULL);
INSERT INTO "letters" VALUES(X'DA6F2757C05E3B812FDB932E148C6256','u3bk57dwbx7a9wd9xinq',NULL,'Your mail: 3 questions [itmd u3bk57dwbx7a9wd9xinq]','itmd filed nothing since 21:44.

Reply with a line for each answer, such as "1 a" or "2 Travel". "ok" accepts every first suggestion.

1. desk@chess.example: chess
   "About the chess."
   a) Travel   b) new folder Chess   or keep, skip, new NAME

2. desk@hotel.example: hotel
   "About the hotel."
   a) Travel   b) new folder Hotel   or keep, skip, new NAME

3. desk@picnic.example: picnic
   "About the picnic."
   a) Travel   b) new folder Picnic   or keep, skip, new NAME

Filing is paused. It has not yet seen mail go to two different places. File mail or answer questions.
You can answer for 30 days. The schedule under [digest] in itmd''s config sets how often this mail comes.
','itmd filed nothing since 21:44
Where do these belong?
Reply with a line for each answer, such as "1 a" or "2 Travel". "ok" accepts every first suggestion. Or just tap an answer, and send it.
1. desk@chess.example · 31 December
chess
About the chess.
a) Travel b) New folder: Chess
Keep in inbox Skip New folder…
2. desk@hotel.example · 31 December
hotel
About the hotel.
a) Travel b) New folder: Hotel
Keep in inbox Skip New folder…
3. desk@picnic.example · 31 December
picnic
About the picnic.
a) Travel b) New folder: Picnic
Keep in inbox Skip New folder…
Accept every first suggestion
Filing is paused. It has not yet seen mail go to two different places. File mail or answer questions. You can answer for 30 days. The schedule under [digest] in itmd''s config sets how often this mail comes.','sent');
INSERT INTO "locations" VALUES(1,'1700000001.M1.client',1,0,0,0,1,0);
INSERT INTO "locations" VALUES(2,'1700000002.M2.client',4,0,0,2,1,0);
INSERT INTO "locations" VALUES(2,'1700000003.M3.client',3,0,0,1,1,0);
INSERT INTO "locations" VALUES(2,'1700000004.M4.client',2,0,0,0,1,0);
INSERT INTO "messages" VALUES(1,X'9A9DA5DA8EB6B61CA3EE96503E1644F3','mail',1.79875343848503422734e+09,1.79875344489459943766e+09,1,'held','',NULL,NULL,NULL,1);
INSERT INTO "messages" VALUES(2,X'EC13602DBC6B9209E107462138C147BC','mail',1.79875343848899841309e+09,1.79875344489459943766e+09,1,'backlog','',NULL,NULL,NULL,0);
INSERT INTO "messages" VALUES(3,X'2777D5B22C48DBE45D1FA475C5B44803','mail',1.79875343848884415628e+09,1.79875344489459943766e+09,1,'backlog','',NULL,NULL,NULL,0);
INSERT INTO "messages" VALUES(4,X'B29B546501098F18BDD131CE2B7902A1','mail',1.7987534384886238575e+09,1.79875344489459943766e+09,1,'backlog','',NULL,NULL,NULL,0);
INSERT INTO "predictions" VALUES(2,'','3-blend-e5fc330c','question',1,X'0000404100000000F85D5F3D000000007324C73E2EEB873D0000000000000000CDCCCC3D000000003C99833D00000000000000001872313F0000000000000000');
INSERT INTO "predictions" VALUES(3,'','3-blend-e5fc330c','question',1,X'0000404100000000F85D5F3D000000007424C73E2DEB873D0000000000000000CDCCCC3D000000003B99833D00000000000000001872313F0000000000000000');
INSERT INTO "predictions" VALUES(4,'','3-blend-e5fc330c','question',1,X'0000404100000000F85D5F3D000000007324C73E2EEB873D0000000000000000CDCCCC3D000000003C99833D00000000000000001872313F0000000000000000');
INSERT INTO "questions" VALUES(2,1,1.79875344639165449149e+09,1,NULL);
INSERT INTO "questions" VALUES(3,1,1.79875344639080524448e+09,1,NULL);
INSERT INTO "questions" VALUES(4,1,1.79875344639138531679e+09,1,NULL);
INSERT INTO "sources" VALUES('home',1.7987534460658731461e+09,NULL,NULL,NULL);
INSERT INTO "sources" VALUES('[digest]',1.79875344697952198984e+09,NULL,NULL,NULL);
INSERT INTO "terms" VALUES(1,X'E322F4B50001E66D453C00010EE657C200010EE657C20101852E7A9B10016FB908CB10016B4CC0931201');
INSERT INTO "terms" VALUES(2,X'E322F4B50001E66D453C000195E79C25000195E79C2501012E783CAE1001C4EF4EFE1001F04D0B741201');
INSERT INTO "terms" VALUES(3,X'E322F4B50001E66D453C00011426206500011426206501014FE2B49410013F3452E3100125798A2C1201');
INSERT INTO "terms" VALUES(4,X'E322F4B50001E66D453C0001D95E53030001D95E5303010167D3543110011705B2461001E801F94A1201');
INSERT INTO "words" VALUES(55795417,'hotel');
INSERT INTO "words" VALUES(631039893,'picnic');
INSERT INTO "words" VALUES(747272485,'subject:chess');
INSERT INTO "words" VALUES(827642727,'from:desk@hotel.example');
INSERT INTO "words" VALUES(1011183078,'the');
INSERT INTO "words" VALUES(1186071831,'domain:hotel.example');
INSERT INTO "words" VALUES(1257832936,'subject:hotel');
INSERT INTO "words" VALUES(1696605716,'chess');
INSERT INTO "words" VALUES(1946897904,'subject:picnic');
INSERT INTO "words" VALUES(2478853227,'subject:flight');
INSERT INTO "words" VALUES(2494882383,'from:desk@chess.example');
INSERT INTO "words" VALUES(2608475781,'from:desk@flight.example');
INSERT INTO "words" VALUES(2923198510,'from:desk@picnic.example');
INSERT INTO "words" VALUES(3052675811,'about');
INSERT INTO "words" VALUES(3260540430,'flight');
INSERT INTO "words" VALUES(3406346607,'domain:flight.example');
INSERT INTO "words" VALUES(3813815359,'domain:chess.example');
INSERT INTO "words" VALUES(4266586052,'domain:picnic.example');
