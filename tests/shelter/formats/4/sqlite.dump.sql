BEGIN TRANSACTION;
CREATE TABLE charges (
    id TEXT PRIMARY KEY,
    shop TEXT NOT NULL,
    description TEXT NOT NULL,
    amount_cents INTEGER NOT NULL
);
INSERT INTO "charges" VALUES('ch_1001','north','Desk lamp',5000);
INSERT INTO "charges" VALUES('ch_1002','north','Standing desk, oak',64000);
INSERT INTO "charges" VALUES('ch_2001','south','Bookshelf',12000);
CREATE TABLE refunds (
    id TEXT PRIMARY KEY,
    charge_id TEXT NOT NULL REFERENCES charges (id),
    amount_cents INTEGER NOT NULL CHECK (amount_cents > 0),
    approved_by TEXT NOT NULL
);
INSERT INTO "refunds" VALUES('prop_4ddf769d3d65ff71d97ca03c','ch_1001',2500,'finance');
CREATE TABLE shelter_answers (
    proposal TEXT NOT NULL REFERENCES shelter_proposals (id),
    kind TEXT NOT NULL CHECK (kind IN ('approval', 'settlement')),
    person_id TEXT NOT NULL,
    person TEXT NOT NULL,
    note TEXT,
    at BIGINT NOT NULL,
    PRIMARY KEY (proposal, kind, person_id)
);
INSERT INTO "shelter_answers" VALUES('prop_e1a9a58d64eee92e2e83f6e6','approval','controller','{"id":"controller","groups":["finance","controllers"],"claims":{"shop":"north"}}','Agreed.',1799077809648);
CREATE TABLE shelter_audit (
    seq BIGINT PRIMARY KEY,
    at TEXT NOT NULL,
    event TEXT NOT NULL,
    reason TEXT,
    nonce TEXT NOT NULL,
    requester TEXT NOT NULL,
    approver TEXT,
    action TEXT NOT NULL,
    resource TEXT NOT NULL,
    state_before TEXT NOT NULL,
    state_after TEXT,
    policy_context TEXT NOT NULL,
    -- These two hold what the model wrote.
    rationale TEXT,
    payload TEXT NOT NULL,
    previous_hash TEXT NOT NULL,
    hash TEXT NOT NULL
, salts TEXT, erased TEXT);
INSERT INTO "shelter_audit" VALUES(1,'2026-12-27T11:23:06.110Z','proposed',NULL,'prop_4ddf769d3d65ff71d97ca03c','clerk',NULL,'create_refund','charge ch_1001','{"description":"Desk lamp","shop":"north","amount_cents":5000,"refunded_cents":0}',NULL,'{"policy_version":"56c932469c042debf1ddf1b3ae58b96e0d444814a3cc2a496315c1bce8ef04c4","requester":{"id":"clerk","name":"Shop clerk","groups":[],"claims":{"shop":"north"}},"approver":null,"rules":[]}','The lamp came broken.','{"charge_id":"ch_1001","amount_cents":2500}','0000000000000000000000000000000000000000000000000000000000000000','9088c8e4bfe68f4f39244a7d3548887d18f8244b4e893bcb1d76ea56c3c5ace1',NULL,NULL);
INSERT INTO "shelter_audit" VALUES(2,'2026-12-27T11:23:06.157Z','applied',NULL,'prop_4ddf769d3d65ff71d97ca03c','clerk','finance','create_refund','charge ch_1001','{"description":"Desk lamp","shop":"north","amount_cents":5000,"refunded_cents":0}','{"description":"Desk lamp","shop":"north","amount_cents":5000,"refunded_cents":2500}','{"policy_version":"56c932469c042debf1ddf1b3ae58b96e0d444814a3cc2a496315c1bce8ef04c4","requester":{"id":"clerk","name":"Shop clerk","groups":[],"claims":{"shop":"north"}},"approver":{"id":"finance","name":"Finance","groups":["finance"],"claims":{"shop":"north"}},"rules":["state.refunded_cents + args.amount_cents <= state.amount_cents","args.amount_cents <= 10000 || ''controllers'' in approver.groups"]}','The lamp came broken.','{"charge_id":"ch_1001","amount_cents":2500}','9088c8e4bfe68f4f39244a7d3548887d18f8244b4e893bcb1d76ea56c3c5ace1','5a8bd46338222e2726da18c836986dae120d3e2568d6d041dd68c06602c4f128',NULL,NULL);
INSERT INTO "shelter_audit" VALUES(3,'2026-12-27T11:23:06.212Z','proposed',NULL,'prop_5242fcd558c1172632dd3736','clerk',NULL,'create_refund','charge ch_1001','{"description":"Desk lamp","shop":"north","amount_cents":5000,"refunded_cents":2500}',NULL,'{"policy_version":"56c932469c042debf1ddf1b3ae58b96e0d444814a3cc2a496315c1bce8ef04c4","requester":{"id":"clerk","name":"Shop clerk","groups":[],"claims":{"shop":"north"}},"approver":null,"rules":[]}','The lamp came broken.','{"charge_id":"ch_1001","amount_cents":100}','5a8bd46338222e2726da18c836986dae120d3e2568d6d041dd68c06602c4f128','64f09670093ef126aeb533fbc40ebc812e9fdbd04f99920906b595ae3f99f624',NULL,NULL);
INSERT INTO "shelter_audit" VALUES(4,'2026-12-27T11:23:06.250Z','rejected',NULL,'prop_5242fcd558c1172632dd3736','clerk','finance','create_refund','charge ch_1001','{"description":"Desk lamp","shop":"north","amount_cents":5000,"refunded_cents":2500}',NULL,'{"policy_version":"56c932469c042debf1ddf1b3ae58b96e0d444814a3cc2a496315c1bce8ef04c4","requester":{"id":"clerk","name":"Shop clerk","groups":[],"claims":{"shop":"north"}},"approver":{"id":"finance","name":"Finance","groups":["finance"],"claims":{"shop":"north"}},"rules":[]}','The lamp came broken.','{"charge_id":"ch_1001","amount_cents":100}','64f09670093ef126aeb533fbc40ebc812e9fdbd04f99920906b595ae3f99f624','6e3e895348bb894b85958a30f42d7a66c69ae19c1c4ead104562ea1db0b2e861',NULL,NULL);
INSERT INTO "shelter_audit" VALUES(5,'2027-01-03T02:00:35.391Z','proposed',NULL,'prop_2e2f611838cc63ed90a55bb3','controller',NULL,'create_refund','charge ch_1002','{"description":"Standing desk","shop":"north","amount_cents":64000,"refunded_cents":0}',NULL,'{"policy_version":"56c932469c042debf1ddf1b3ae58b96e0d444814a3cc2a496315c1bce8ef04c4","requester":{"id":"controller","name":"Controller","groups":["finance","controllers"],"claims":{"shop":"north"}},"approver":null,"rules":[],"origin":{"kind":"conversation","id":"chat_657095da16b08a184e1b59cd"}}','It has a scratch.','{"charge_id":"ch_1002","amount_cents":500}','6e3e895348bb894b85958a30f42d7a66c69ae19c1c4ead104562ea1db0b2e861','6abb580e8491b637cfc9f65b85ef688dbbbad53fe2de2d99fd8a8cc1c7bcb5c9',NULL,NULL);
INSERT INTO "shelter_audit" VALUES(6,'2027-01-03T02:00:35.484Z','superseded','state_moved','prop_2e2f611838cc63ed90a55bb3','controller',NULL,'create_refund','charge ch_1002','{"description":"Standing desk","shop":"north","amount_cents":64000,"refunded_cents":0}',NULL,'{"policy_version":"56c932469c042debf1ddf1b3ae58b96e0d444814a3cc2a496315c1bce8ef04c4","requester":{"id":"controller","name":"Controller","groups":["finance","controllers"],"claims":{"shop":"north"}},"approver":null,"rules":[],"origin":{"kind":"conversation","id":"chat_657095da16b08a184e1b59cd"}}','It has a scratch.','{"charge_id":"ch_1002","amount_cents":500}','6abb580e8491b637cfc9f65b85ef688dbbbad53fe2de2d99fd8a8cc1c7bcb5c9','dcdbf81211fc0c5eaaf7bb4e252c08faf509c4fffc133f168d00c68a619f1f92',NULL,NULL);
INSERT INTO "shelter_audit" VALUES(7,'2027-01-03T02:00:35.487Z','proposed',NULL,'prop_f0a6cf99e635765ce4803b72','controller',NULL,'create_refund','charge ch_1002','{"description":"Standing desk, oak","shop":"north","amount_cents":64000,"refunded_cents":0}',NULL,'{"policy_version":"56c932469c042debf1ddf1b3ae58b96e0d444814a3cc2a496315c1bce8ef04c4","requester":{"id":"controller","name":"Controller","groups":["finance","controllers"],"claims":{"shop":"north"}},"approver":null,"rules":[],"origin":{"kind":"conversation","id":"chat_657095da16b08a184e1b59cd"},"replaces":"prop_2e2f611838cc63ed90a55bb3"}','It has a scratch.','{"charge_id":"ch_1002","amount_cents":500}','dcdbf81211fc0c5eaaf7bb4e252c08faf509c4fffc133f168d00c68a619f1f92','556555e4b040aeb4a421c804115902c232351aedbea87eff96e09b730b426291',NULL,NULL);
INSERT INTO "shelter_audit" VALUES(8,'2027-01-03T02:00:35.495Z','rejected',NULL,'prop_f0a6cf99e635765ce4803b72','controller','finance','create_refund','charge ch_1002','{"description":"Standing desk, oak","shop":"north","amount_cents":64000,"refunded_cents":0}',NULL,'{"policy_version":"56c932469c042debf1ddf1b3ae58b96e0d444814a3cc2a496315c1bce8ef04c4","requester":{"id":"controller","name":"Controller","groups":["finance","controllers"],"claims":{"shop":"north"}},"approver":{"id":"finance","name":"Finance","groups":["finance"],"claims":{"shop":"north"}},"rules":[],"note":"It was not returned.","origin":{"kind":"conversation","id":"chat_657095da16b08a184e1b59cd"},"replaces":"prop_2e2f611838cc63ed90a55bb3"}','It has a scratch.','{"charge_id":"ch_1002","amount_cents":500}','556555e4b040aeb4a421c804115902c232351aedbea87eff96e09b730b426291','6ce29fdf098a10f663167a1eef61ff9cd1006380c70250dab415105e98a99268',NULL,NULL);
INSERT INTO "shelter_audit" VALUES(9,'2027-01-03T02:00:35.507Z','proposed',NULL,'prop_9b4afe864c5841822d53403f','controller',NULL,'create_refund','charge ch_1002','{"description":"Standing desk, oak","shop":"north","amount_cents":64000,"refunded_cents":0}',NULL,'{"policy_version":"56c932469c042debf1ddf1b3ae58b96e0d444814a3cc2a496315c1bce8ef04c4","requester":{"id":"controller","name":"Controller","groups":["finance","controllers"],"claims":{"shop":"north"}},"approver":null,"rules":[],"origin":{"kind":"token","id":"tok_6be9c8ec76f1438c853567d9","label":"Terminal"}}',NULL,'{"charge_id":"ch_1002","amount_cents":300}','6ce29fdf098a10f663167a1eef61ff9cd1006380c70250dab415105e98a99268','57b2a220505f3cd48856948cae96bd9aff6cd99f7130b51f8576d17c076c0b40',NULL,NULL);
INSERT INTO "shelter_audit" VALUES(10,'2027-01-03T02:00:35.511Z','withdrawn',NULL,'prop_9b4afe864c5841822d53403f','controller','controller','create_refund','charge ch_1002','{"description":"Standing desk, oak","shop":"north","amount_cents":64000,"refunded_cents":0}',NULL,'{"policy_version":"56c932469c042debf1ddf1b3ae58b96e0d444814a3cc2a496315c1bce8ef04c4","requester":{"id":"controller","name":"Controller","groups":["finance","controllers"],"claims":{"shop":"north"}},"approver":{"id":"controller","name":"Controller","groups":["finance","controllers"],"claims":{"shop":"north"}},"rules":[],"origin":{"kind":"token","id":"tok_6be9c8ec76f1438c853567d9","label":"Terminal"}}',NULL,'{"charge_id":"ch_1002","amount_cents":300}','57b2a220505f3cd48856948cae96bd9aff6cd99f7130b51f8576d17c076c0b40','d100bb05b5e4ce09c5827339275612307345288cdf7433fd31fc38c9dbe1b3d2',NULL,NULL);
INSERT INTO "shelter_audit" VALUES(11,'2027-01-04T15:50:08.443Z','sealed',NULL,'','',NULL,'','','{}',NULL,'{"rows":10,"digest":"ae552fdbd3292c82b71a9caf5097dd9111f488ed843ad82442f2909d6c4e8f80","changed":null}',NULL,'{}','d100bb05b5e4ce09c5827339275612307345288cdf7433fd31fc38c9dbe1b3d2','v2-5c6ed8897869897c898692233fe0b7310f439b7d09038091451c14e0eb63208a','{"request":"salt_170fcfda103945b50cee236b","approver":"salt_c8ca65c285b128be0e680209","context":"salt_c3a545254852590ff79b0aef"}',NULL);
INSERT INTO "shelter_audit" VALUES(12,'2027-01-04T15:50:08.544Z','proposed',NULL,'prop_2eae4f0f0fa807733fb761d6','',NULL,'refund_upstream','','{}',NULL,'{}',NULL,'{}','v2-5c6ed8897869897c898692233fe0b7310f439b7d09038091451c14e0eb63208a','v2-ef7fc99d1a99c7340aaab166a759be653fb18363fa3fc2376c13463c3b2dd2ce','{"approver":"salt_d8e1047bbc89bb77f113e7ac"}','{"request":"05bfb6f7f4455a5bfedf9bd5a79ff50c7570693a6a6205c818e0726c30b8665a","context":"74c61dbcb1369fa4a021b823bd6f62c0e51f54c88dedd97a70fc54060d41707e"}');
INSERT INTO "shelter_audit" VALUES(13,'2027-01-04T15:50:09.588Z','refused','requester_revoked','prop_2eae4f0f0fa807733fb761d6','',NULL,'refund_upstream','','{}',NULL,'{}',NULL,'{}','v2-ef7fc99d1a99c7340aaab166a759be653fb18363fa3fc2376c13463c3b2dd2ce','v2-090f58381019a46a8f4ea92514b5f1f2ccc6d4f2490be72820de64b795ee2ec1','{"approver":"salt_533cdb3f35c29f67e50b7b61"}','{"request":"daa06001553eb8b91ad1c36776d56aea0b9f776dd70c8e7d1f83069dbf9da6b4","context":"339d8c715c61834ed132e34dab795b817d5f336c93a17aef6333beed8c13a01f"}');
INSERT INTO "shelter_audit" VALUES(14,'2027-01-04T15:50:09.591Z','erased','user','','',NULL,'','','{}',NULL,'{"reference":"Request 1","user":"sha256:a6864eb339b0e1f6e00d75293a8840abf069a2c0fe82e6e53af6ac099793c1d5","deleted":{"conversations":0,"proposals":1,"reads":0},"rows":{"request":[12,13],"context":[12,13]}}',NULL,'{}','v2-090f58381019a46a8f4ea92514b5f1f2ccc6d4f2490be72820de64b795ee2ec1','v2-55c618bb1a4f3b5fcda6a64926515005ace88d1ff472d696086b887409d296fc','{"request":"salt_dadc32d8281b810a1181496e","approver":"salt_db9ad841736a850d08fa916f","context":"salt_416be762c8a7178a2ca47044"}',NULL);
INSERT INTO "shelter_audit" VALUES(15,'2027-01-04T15:50:09.611Z','proposed',NULL,'prop_e1a9a58d64eee92e2e83f6e6','seller',NULL,'refund_upstream','charge ch_1','{"refunded":0}',NULL,'{"policy_version":"6b0d9be8f391c93b9afe2dce07864abefa6d3524da494cab4d2264066dfdc4d6","requester":{"id":"seller","groups":[],"claims":{"shop":"north"}},"approver":null,"rules":[],"approvals_needed":2}',NULL,'{"amount":2}','v2-55c618bb1a4f3b5fcda6a64926515005ace88d1ff472d696086b887409d296fc','v2-75d71efe0294f1abfdd176acf6b0266ae3af7c068d1cbcd1c58b829f405a8083','{"request":"salt_4d066bb2fce0c76c8dcff487","approver":"salt_add3afcbf3085fcd1ae5752f","context":"salt_fe9e9599681d6b4951a645bd"}',NULL);
INSERT INTO "shelter_audit" VALUES(16,'2027-01-04T15:50:09.648Z','partly_approved',NULL,'prop_e1a9a58d64eee92e2e83f6e6','seller','controller','refund_upstream','charge ch_1','{"refunded":0}',NULL,'{"policy_version":"6b0d9be8f391c93b9afe2dce07864abefa6d3524da494cab4d2264066dfdc4d6","requester":{"id":"seller","groups":[],"claims":{"shop":"north"}},"approver":{"id":"controller","groups":["finance","controllers"],"claims":{"shop":"north"}},"rules":["true"],"note":"Agreed.","approvals_needed":2}',NULL,'{"amount":2}','v2-75d71efe0294f1abfdd176acf6b0266ae3af7c068d1cbcd1c58b829f405a8083','v2-7d9bf65f21f964851daa72847e55c948a9efe0bbf812976c5b72bdf20b907079','{"request":"salt_5a951e7784a54d1aed705f5c","approver":"salt_ce01bbd21618666d20859fb2","context":"salt_f9d3401a15f64c0580e501ae"}',NULL);
INSERT INTO "shelter_audit" VALUES(17,'2027-01-04T15:50:09.681Z','applying',NULL,'prop_e1a9a58d64eee92e2e83f6e6','seller','director','refund_upstream','charge ch_1','{"refunded":0}',NULL,'{"policy_version":"6b0d9be8f391c93b9afe2dce07864abefa6d3524da494cab4d2264066dfdc4d6","requester":{"id":"seller","groups":[],"claims":{"shop":"north"}},"approver":{"id":"director","groups":["controllers"],"claims":{"shop":"north"}},"rules":["true"],"approvals_needed":2}',NULL,'{"amount":2}','v2-7d9bf65f21f964851daa72847e55c948a9efe0bbf812976c5b72bdf20b907079','v2-1b299b865bd187aa159c0a056e5325d69d247136c84f99600ae2ffc70b5a19a9','{"request":"salt_ae358d7897993c73a893311c","approver":"salt_f953bd65d0a92257452efb60","context":"salt_d06314b7c8ffc063f7a13191"}',NULL);
INSERT INTO "shelter_audit" VALUES(18,'2027-01-04T15:50:09.704Z','unknown','no_answer','prop_e1a9a58d64eee92e2e83f6e6','seller','director','refund_upstream','charge ch_1','{"refunded":0}',NULL,'{"policy_version":"6b0d9be8f391c93b9afe2dce07864abefa6d3524da494cab4d2264066dfdc4d6","requester":{"id":"seller","groups":[],"claims":{"shop":"north"}},"approver":{"id":"director","groups":["controllers"],"claims":{"shop":"north"}},"rules":[],"approvals_needed":2}',NULL,'{"amount":2}','v2-1b299b865bd187aa159c0a056e5325d69d247136c84f99600ae2ffc70b5a19a9','v2-8eb108183cefcee243d5aaed080b23275960a2407f2788e9c75a54fe997ba48e','{"request":"salt_73380ff9ac59d8c72bf0a508","approver":"salt_6be6d69cbf68c25d1e8d0ab4","context":"salt_c16cd9020a2160953e26398c"}',NULL);
CREATE TABLE shelter_client_tokens (
    id TEXT PRIMARY KEY,
    owner TEXT NOT NULL,
    label TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    expires_at BIGINT NOT NULL
, key_id TEXT);
INSERT INTO "shelter_client_tokens" VALUES('tok_1172621461398034772f499d','clerk','Editor',1798370586258,1798456986258,NULL);
INSERT INTO "shelter_client_tokens" VALUES('tok_6be9c8ec76f1438c853567d9','controller','Terminal',1798941635498,1799028035498,'547106e45c62');
CREATE TABLE shelter_conversations (
    id TEXT PRIMARY KEY,
    owner TEXT NOT NULL,
    title TEXT NOT NULL,
    turns BIGINT NOT NULL,
    updated_at BIGINT NOT NULL
);
INSERT INTO "shelter_conversations" VALUES('chat_c97f70e9b1aa73f9463d91ea','clerk','Refund 2500 cents of ch_1001.',2,1798370586174);
INSERT INTO "shelter_conversations" VALUES('chat_657095da16b08a184e1b59cd','controller','Refund 500 cents of ch_1002.',2,1798941635516);
CREATE TABLE shelter_cursors (
    id TEXT PRIMARY KEY,
    previous TEXT,
    search TEXT NOT NULL,
    given TEXT NOT NULL,
    expires_at BIGINT NOT NULL
);
CREATE TABLE shelter_migrations (kind TEXT NOT NULL, name TEXT NOT NULL, digest TEXT NOT NULL, applied_at BIGINT NOT NULL, PRIMARY KEY (kind, name));
INSERT INTO "shelter_migrations" VALUES('shelter','1','5dae63d165d9a62d4db57fa1fdd89655bd9b6f849a04f4cd078e769bc0caccdc',1798370585593);
INSERT INTO "shelter_migrations" VALUES('script','schema.sql','27008bd8aa6056101d4481bc72b3084a56626b766ee08fc288e91046dc6ae519',1798370585594);
INSERT INTO "shelter_migrations" VALUES('script','demo.sql','4a021d7ae35763784150b65d859211f2738b743136c295f7ad5d1c9cd0d7624f',1798370585594);
INSERT INTO "shelter_migrations" VALUES('shelter','2','f978fb454ff90c62cfeda124570b6f9afedcb1e3a34cfa8ddd1d794ba2cd7c47',1798883339961);
INSERT INTO "shelter_migrations" VALUES('shelter','3','3d5ca3675f57c5a9eb9fcbe3b069f7309e3f210a289817bf2df42b9ec3f8d430',1798941635112);
INSERT INTO "shelter_migrations" VALUES('shelter','4','ebe99bf743bdcf2a20368722d3ef82a97e2bde69bcdddb230c00caf9ad16ed94',1799077808438);
CREATE TABLE shelter_outbox (
    nonce TEXT PRIMARY KEY,
    topic TEXT NOT NULL,
    payload TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    attempts BIGINT NOT NULL DEFAULT 0,
    next_attempt_at BIGINT NOT NULL,
    last_error TEXT,
    delivered_at BIGINT
);
INSERT INTO "shelter_outbox" VALUES('prop_4ddf769d3d65ff71d97ca03c','refund','{"charge_id":"ch_1001","amount_cents":2500}',1798370586155,0,1798370586155,NULL,NULL);
CREATE TABLE shelter_proposals (
    id TEXT PRIMARY KEY,
    fingerprint TEXT NOT NULL,
    action TEXT NOT NULL,
    resource TEXT NOT NULL,
    summary TEXT NOT NULL,
    arguments TEXT NOT NULL,
    state TEXT NOT NULL,
    policy_version TEXT NOT NULL,
    requester_id TEXT NOT NULL,
    requester TEXT NOT NULL,
    rationale TEXT,
    created_at BIGINT NOT NULL,
    expires_at BIGINT NOT NULL,
    decided_at BIGINT,
    decided_by TEXT,
    state_after TEXT,
    detail TEXT,
    -- When a gateway may next try its webhook. Null once it has succeeded.
    announce_at BIGINT
, returned TEXT, raised TEXT, decider TEXT, note TEXT, origin TEXT, state_found TEXT, replaces TEXT, replaced_by TEXT, approvals_needed BIGINT NOT NULL DEFAULT 1, target TEXT, sends BIGINT NOT NULL DEFAULT 0, is_checkable BIGINT NOT NULL DEFAULT 0, worker TEXT, lease_until BIGINT, status TEXT NOT NULL DEFAULT 'pending' CHECK (status IN
    ('pending', 'applying', 'applied', 'failed', 'unknown', 'rejected', 'withdrawn', 'expired', 'superseded', 'refused')));
INSERT INTO "shelter_proposals" VALUES('prop_4ddf769d3d65ff71d97ca03c','652d61d97fa67d832833ed887928a566f3fc6bcbc3845c81b976bb0eace02f7c','create_refund','charge ch_1001','Refund 2500 cents of ch_1001','{"charge_id":"ch_1001","amount_cents":2500}','{"description":"Desk lamp","shop":"north","amount_cents":5000,"refunded_cents":0}','56c932469c042debf1ddf1b3ae58b96e0d444814a3cc2a496315c1bce8ef04c4','clerk','{"id":"clerk","name":"Shop clerk","groups":[],"claims":{"shop":"north"}}','The lamp came broken.',1798370586107,1798456986107,1798370586153,'finance','{"description":"Desk lamp","shop":"north","amount_cents":5000,"refunded_cents":2500}',NULL,1798370586107,NULL,NULL,'{"id":"finance","name":"Finance","groups":["finance"],"claims":{"shop":"north"}}',NULL,'{"kind":"conversation","id":"chat_c97f70e9b1aa73f9463d91ea"}',NULL,NULL,NULL,1,NULL,0,0,NULL,NULL,'applied');
INSERT INTO "shelter_proposals" VALUES('prop_5242fcd558c1172632dd3736','83068c76430af164ec4a07ac904abe044975eb46ab113beae258adf92540a2f3','create_refund','charge ch_1001','Refund 100 cents of ch_1001','{"charge_id":"ch_1001","amount_cents":100}','{"description":"Desk lamp","shop":"north","amount_cents":5000,"refunded_cents":2500}','56c932469c042debf1ddf1b3ae58b96e0d444814a3cc2a496315c1bce8ef04c4','clerk','{"id":"clerk","name":"Shop clerk","groups":[],"claims":{"shop":"north"}}','The lamp came broken.',1798370586210,1798456986210,1798370586249,'finance',NULL,NULL,1798370586210,NULL,NULL,'{"id":"finance","name":"Finance","groups":["finance"],"claims":{"shop":"north"}}',NULL,'{"kind":"conversation","id":"chat_c97f70e9b1aa73f9463d91ea"}',NULL,NULL,NULL,1,NULL,0,0,NULL,NULL,'rejected');
INSERT INTO "shelter_proposals" VALUES('prop_2e2f611838cc63ed90a55bb3','ee234f8cf197de42618b2a5bdbcdda66b0be7fd526e9109effe865d8858fe066','create_refund','charge ch_1002','Refund 500 cents of ch_1002','{"charge_id":"ch_1002","amount_cents":500}','{"description":"Standing desk","shop":"north","amount_cents":64000,"refunded_cents":0}','56c932469c042debf1ddf1b3ae58b96e0d444814a3cc2a496315c1bce8ef04c4','controller','{"id":"controller","name":"Controller","groups":["finance","controllers"],"claims":{"shop":"north"}}','It has a scratch.',1798941635389,1799028035389,1798941635484,NULL,NULL,'The record changed after this was proposed. Nothing was changed.',1798941635389,NULL,NULL,NULL,NULL,'{"kind":"conversation","id":"chat_657095da16b08a184e1b59cd"}','{"description":"Standing desk, oak","shop":"north","amount_cents":64000,"refunded_cents":0}',NULL,'prop_f0a6cf99e635765ce4803b72',1,NULL,0,0,NULL,NULL,'superseded');
INSERT INTO "shelter_proposals" VALUES('prop_f0a6cf99e635765ce4803b72','ee234f8cf197de42618b2a5bdbcdda66b0be7fd526e9109effe865d8858fe066','create_refund','charge ch_1002','Refund 500 cents of ch_1002','{"charge_id":"ch_1002","amount_cents":500}','{"description":"Standing desk, oak","shop":"north","amount_cents":64000,"refunded_cents":0}','56c932469c042debf1ddf1b3ae58b96e0d444814a3cc2a496315c1bce8ef04c4','controller','{"id":"controller","name":"Controller","groups":["finance","controllers"],"claims":{"shop":"north"}}','It has a scratch.',1798941635483,1799028035483,1798941635495,'finance',NULL,NULL,1798941635483,NULL,NULL,'{"id":"finance","name":"Finance","groups":["finance"],"claims":{"shop":"north"}}','It was not returned.','{"kind":"conversation","id":"chat_657095da16b08a184e1b59cd"}',NULL,'prop_2e2f611838cc63ed90a55bb3',NULL,1,NULL,0,0,NULL,NULL,'rejected');
INSERT INTO "shelter_proposals" VALUES('prop_9b4afe864c5841822d53403f','3c23a425adb94172741bb6c0d9daba9054e67adec09d7f49c8f9e83e1405d758','create_refund','charge ch_1002','Refund 300 cents of ch_1002','{"charge_id":"ch_1002","amount_cents":300}','{"description":"Standing desk, oak","shop":"north","amount_cents":64000,"refunded_cents":0}','56c932469c042debf1ddf1b3ae58b96e0d444814a3cc2a496315c1bce8ef04c4','controller','{"id":"controller","name":"Controller","groups":["finance","controllers"],"claims":{"shop":"north"}}',NULL,1798941635505,1799028035505,1798941635510,'controller',NULL,NULL,1798941635505,NULL,NULL,'{"id":"controller","name":"Controller","groups":["finance","controllers"],"claims":{"shop":"north"}}',NULL,'{"kind":"token","id":"tok_6be9c8ec76f1438c853567d9","label":"Terminal"}',NULL,NULL,NULL,1,NULL,0,0,NULL,NULL,'withdrawn');
INSERT INTO "shelter_proposals" VALUES('prop_e1a9a58d64eee92e2e83f6e6','06c34943b51ca16b9eb886226d8be61b2563ba077573e009644a588c6a90c2bb','refund_upstream','charge ch_1','Refund 2 at the provider','{"amount":2}','{"refunded":0}','6b0d9be8f391c93b9afe2dce07864abefa6d3524da494cab4d2264066dfdc4d6','seller','{"id":"seller","groups":[],"claims":{"shop":"north"}}',NULL,1799077809608,1799078709608,1799077809679,'director',NULL,'The upstream gave no clear answer, so the change may or may not have been made.',1799077809703,'[]','"Timed out."','{"id":"director","groups":["controllers"],"claims":{"shop":"north"}}',NULL,NULL,NULL,NULL,NULL,2,'4abd71da1fa8d02c3e07bc469947d8ab211a70154260eff50ef4c81827ed53ba',1,0,'work_147bade04d7542a87015701f',1799077815684,'unknown');
CREATE TABLE shelter_reads (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    at BIGINT NOT NULL,
    user_id TEXT NOT NULL,
    session TEXT NOT NULL,
    tool TEXT NOT NULL,
    arguments TEXT NOT NULL,
    outcome TEXT NOT NULL,
    row_count BIGINT NOT NULL
);
INSERT INTO "shelter_reads" VALUES(1,1799077809721,'seller','ses_test','get_proposal','{"proposal_id":"prop_e1a9a58d64eee92e2e83f6e6"}','ok',1);
CREATE TABLE shelter_retention (
    kind TEXT PRIMARY KEY,
    period BIGINT NOT NULL
);
INSERT INTO "shelter_retention" VALUES('reads',3153600000000);
CREATE TABLE shelter_revocations (
    kind TEXT NOT NULL CHECK (kind IN ('session', 'user')),
    id TEXT NOT NULL,
    revoked_at BIGINT NOT NULL,
    PRIMARY KEY (kind, id, revoked_at)
);
INSERT INTO "shelter_revocations" VALUES('session','ses_84c4d3fc7c597b2ae61bf0fb',1798370586269);
INSERT INTO "shelter_revocations" VALUES('user','sha256:a6864eb339b0e1f6e00d75293a8840abf069a2c0fe82e6e53af6ac099793c1d5',1799077808578);
CREATE TABLE shelter_turn_proposals (
    conversation TEXT NOT NULL,
    position BIGINT NOT NULL,
    proposal TEXT NOT NULL REFERENCES shelter_proposals (id),
    PRIMARY KEY (conversation, position, proposal)
);
INSERT INTO "shelter_turn_proposals" VALUES('chat_c97f70e9b1aa73f9463d91ea',1,'prop_4ddf769d3d65ff71d97ca03c');
INSERT INTO "shelter_turn_proposals" VALUES('chat_c97f70e9b1aa73f9463d91ea',2,'prop_5242fcd558c1172632dd3736');
INSERT INTO "shelter_turn_proposals" VALUES('chat_657095da16b08a184e1b59cd',1,'prop_2e2f611838cc63ed90a55bb3');
INSERT INTO "shelter_turn_proposals" VALUES('chat_657095da16b08a184e1b59cd',1,'prop_f0a6cf99e635765ce4803b72');
CREATE TABLE shelter_turns (
    conversation TEXT NOT NULL REFERENCES shelter_conversations (id),
    position BIGINT NOT NULL,
    asked_at BIGINT NOT NULL,
    question TEXT NOT NULL,
    answer TEXT, message TEXT, attempt BIGINT NOT NULL DEFAULT 0, progress TEXT, alive_until BIGINT, stopped_at BIGINT,
    PRIMARY KEY (conversation, position)
);
INSERT INTO "shelter_turns" VALUES('chat_c97f70e9b1aa73f9463d91ea',1,1798370586026,'"Refund 2500 cents of ch_1001."','{"parts":[{"kind":"call","tool":"create_refund","arguments":{"charge_id":"ch_1001","amount_cents":2500,"rationale":"The lamp came broken."},"failed":false},{"kind":"text","text":"It waits for approval."}],"notice":null}',NULL,0,NULL,NULL,NULL);
INSERT INTO "shelter_turns" VALUES('chat_c97f70e9b1aa73f9463d91ea',2,1798370586174,'"Refund 100 cents more."','{"parts":[{"kind":"call","tool":"create_refund","arguments":{"charge_id":"ch_1001","amount_cents":100,"rationale":"The lamp came broken."},"failed":false},{"kind":"text","text":"It waits for approval."}],"notice":null}',NULL,0,NULL,NULL,NULL);
INSERT INTO "shelter_turns" VALUES('chat_657095da16b08a184e1b59cd',1,1798941635345,'"Refund 500 cents of ch_1002."','{"parts":[{"kind":"text","text":"It waits for approval."}],"notice":null}','msg_9b7ea7e3815285a43a1ebc6c',1,NULL,1798941643444,NULL);
INSERT INTO "shelter_turns" VALUES('chat_657095da16b08a184e1b59cd',2,1798941635516,'"And the lamp?"',NULL,'msg_0616ab7caa2d41448c493bb0',0,'[{"kind":"text","text":"Half of it.                                                                                                                                                                                                                                                                                                                                                                                                                "}]',1,NULL);
CREATE TABLE shelter_usage (
    user_id TEXT NOT NULL,
    day BIGINT NOT NULL,
    tokens BIGINT NOT NULL,
    PRIMARY KEY (user_id, day)
);
CREATE TABLE shelter_users (
    id TEXT PRIMARY KEY,
    profile TEXT NOT NULL,
    signed_in_at BIGINT NOT NULL
);
INSERT INTO "shelter_users" VALUES('clerk','{"id":"clerk","groups":[],"claims":{"shop":"north"}}',1798000000000);
INSERT INTO "shelter_users" VALUES('controller','{"id":"controller","name":"Controller","groups":["finance","controllers"],"claims":{"shop":"north"}}',1798941635331);
INSERT INTO "shelter_users" VALUES('finance','{"id":"finance","name":"Finance","groups":["finance"],"claims":{"shop":"north"}}',1798941635338);
CREATE INDEX shelter_proposals_order ON shelter_proposals (created_at, id);
CREATE UNIQUE INDEX shelter_audit_once ON shelter_audit (nonce) WHERE event = 'applied';
CREATE INDEX shelter_outbox_due ON shelter_outbox (next_attempt_at) WHERE delivered_at IS NULL;
CREATE INDEX shelter_conversations_owned ON shelter_conversations (owner, updated_at);
CREATE INDEX shelter_client_tokens_owned ON shelter_client_tokens (owner);
CREATE TRIGGER shelter_audit_no_delete BEFORE DELETE ON shelter_audit
BEGIN
    SELECT RAISE(ABORT, 'the audit trail is append-only');
END;
CREATE TRIGGER shelter_audit_no_replace BEFORE INSERT ON shelter_audit
WHEN NEW.seq <= (SELECT max(seq) FROM shelter_audit)
    OR (NEW.event = 'applied' AND EXISTS (SELECT 1 FROM shelter_audit WHERE nonce = NEW.nonce AND event = 'applied'))
BEGIN
    SELECT RAISE(ABORT, 'the audit trail is append-only');
END;
CREATE INDEX refunds_by_charge ON refunds (charge_id);
CREATE INDEX shelter_cursors_due ON shelter_cursors (expires_at);
CREATE INDEX shelter_audit_requested ON shelter_audit (requester, seq);
CREATE INDEX shelter_audit_answered ON shelter_audit (approver, seq) WHERE approver IS NOT NULL;
CREATE INDEX shelter_proposals_unreplaced ON shelter_proposals (fingerprint) WHERE replaced_by IS NULL;
CREATE INDEX shelter_turn_proposals_proposal ON shelter_turn_proposals (proposal);
CREATE INDEX shelter_audit_proposal ON shelter_audit (nonce);
CREATE INDEX shelter_audit_personal ON shelter_audit (at) WHERE requester <> '' OR approver IS NOT NULL;
CREATE INDEX shelter_proposals_target ON shelter_proposals (target) WHERE target IS NOT NULL;
CREATE UNIQUE INDEX shelter_proposals_once ON shelter_proposals (fingerprint) WHERE status = 'pending';
CREATE INDEX shelter_proposals_due ON shelter_proposals (expires_at) WHERE status = 'pending';
CREATE INDEX shelter_proposals_open ON shelter_proposals (requester_id) WHERE status = 'pending';
CREATE INDEX shelter_proposals_applied ON shelter_proposals (substr(resource, 1, 200), decided_at) WHERE status = 'applied';
CREATE INDEX shelter_proposals_unended ON shelter_proposals (created_at, id) WHERE status IN ('pending', 'applying', 'unknown');
CREATE INDEX shelter_reads_user ON shelter_reads (user_id, id);
CREATE TRIGGER shelter_audit_no_update BEFORE UPDATE ON shelter_audit
WHEN NOT EXISTS (SELECT 1 FROM shelter_retention WHERE kind = 'erasure'
    OR (kind = 'proposals' AND unixepoch(OLD.at, 'subsec') * 1000 <= unixepoch('subsec') * 1000 - period + 1))
BEGIN
    SELECT RAISE(ABORT, 'the audit trail is append-only');
END;
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('shelter_reads',1);
COMMIT;
