SET check_function_bodies = false;
CREATE SCHEMA shelter;
CREATE FUNCTION shelter.may_erase(wanted text, written timestamp with time zone) RETURNS boolean
    LANGUAGE sql
    SET search_path TO 'pg_catalog'
    AS $$
    SELECT EXISTS (SELECT FROM shelter.retention
        WHERE kind = 'erasure' OR (kind = wanted AND written <= clock_timestamp() - period * interval '1 millisecond'))
$$;
CREATE FUNCTION shelter.refuse_change() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    RAISE EXCEPTION 'the audit trail is append-only';
END
$$;
CREATE FUNCTION shelter.refuse_early_delete() RETURNS trigger
    LANGUAGE plpgsql
    SET search_path TO 'pg_catalog'
    AS $$
BEGIN
    IF NOT shelter.may_erase('reads', (SELECT to_timestamp(coalesce(max(at), 0) / 1000.0) FROM deleted)) THEN
        RAISE EXCEPTION 'the audit trail is append-only';
    END IF;
    RETURN NULL;
END $$;
CREATE FUNCTION shelter.refuse_early_removal() RETURNS trigger
    LANGUAGE plpgsql
    SET search_path TO 'pg_catalog'
    AS $$
BEGIN
    IF NOT has_table_privilege('shelter.retention', 'INSERT') AND EXISTS (SELECT FROM shelter.proposals p
        WHERE p.id = to_jsonb(OLD) ->> TG_ARGV[0] AND NOT shelter.may_erase('proposals', to_timestamp(p.created_at / 1000.0))) THEN
        RAISE EXCEPTION 'this proposal is within its retention period';
    END IF;
    RETURN OLD;
END $$;
CREATE FUNCTION shelter.refuse_early_update() RETURNS trigger
    LANGUAGE plpgsql
    SET search_path TO 'pg_catalog'
    AS $$
BEGIN
    IF NOT shelter.may_erase('proposals', OLD.at::timestamptz) THEN
        RAISE EXCEPTION 'the audit trail is append-only';
    END IF;
    RETURN NEW;
END $$;
CREATE TABLE public.charges (
    id text NOT NULL,
    shop text NOT NULL,
    description text NOT NULL,
    amount_cents integer NOT NULL
);
CREATE TABLE public.refunds (
    id text NOT NULL,
    charge_id text NOT NULL,
    amount_cents integer NOT NULL,
    approved_by text NOT NULL,
    CONSTRAINT refunds_amount_cents_check CHECK ((amount_cents > 0))
);
CREATE TABLE shelter.answers (
    proposal text NOT NULL,
    kind text NOT NULL,
    person_id text NOT NULL,
    person text NOT NULL,
    note text,
    at bigint NOT NULL,
    CONSTRAINT answers_kind_check CHECK ((kind = ANY (ARRAY['approval'::text, 'settlement'::text])))
);
CREATE TABLE shelter.audit (
    seq bigint NOT NULL,
    at text NOT NULL,
    event text NOT NULL,
    reason text,
    nonce text NOT NULL,
    requester text NOT NULL,
    approver text,
    action text NOT NULL,
    resource text NOT NULL,
    state_before text NOT NULL,
    state_after text,
    policy_context text NOT NULL,
    rationale text,
    payload text NOT NULL,
    previous_hash text NOT NULL,
    hash text NOT NULL,
    salts text,
    erased text
);
CREATE TABLE shelter.client_tokens (
    id text NOT NULL,
    owner text NOT NULL,
    label text NOT NULL,
    created_at bigint NOT NULL,
    expires_at bigint NOT NULL,
    key_id text
);
CREATE TABLE shelter.conversations (
    id text NOT NULL,
    owner text NOT NULL,
    title text NOT NULL,
    turns bigint NOT NULL,
    updated_at bigint NOT NULL
);
CREATE TABLE shelter.cursors (
    id text NOT NULL,
    previous text,
    search text NOT NULL,
    given text NOT NULL,
    expires_at bigint NOT NULL
);
CREATE TABLE shelter.migrations (
    kind text NOT NULL,
    name text NOT NULL,
    digest text NOT NULL,
    applied_at bigint NOT NULL
);
CREATE TABLE shelter.outbox (
    nonce text NOT NULL,
    topic text NOT NULL,
    payload text NOT NULL,
    created_at bigint NOT NULL,
    attempts bigint DEFAULT 0 NOT NULL,
    next_attempt_at bigint NOT NULL,
    last_error text,
    delivered_at bigint
);
CREATE TABLE shelter.proposals (
    id text NOT NULL,
    fingerprint text NOT NULL,
    action text NOT NULL,
    resource text NOT NULL,
    summary text NOT NULL,
    arguments text NOT NULL,
    state text NOT NULL,
    policy_version text NOT NULL,
    requester_id text NOT NULL,
    requester text NOT NULL,
    rationale text,
    status text NOT NULL,
    created_at bigint NOT NULL,
    expires_at bigint NOT NULL,
    decided_at bigint,
    decided_by text,
    state_after text,
    detail text,
    announce_at bigint,
    returned text,
    raised text,
    decider text,
    note text,
    origin text,
    state_found text,
    replaces text,
    replaced_by text,
    approvals_needed bigint DEFAULT 1 NOT NULL,
    target text,
    sends bigint DEFAULT 0 NOT NULL,
    is_checkable bigint DEFAULT 0 NOT NULL,
    worker text,
    lease_until bigint,
    CONSTRAINT proposals_status_check CHECK ((status = ANY (ARRAY['pending'::text, 'applying'::text, 'applied'::text, 'failed'::text, 'unknown'::text, 'rejected'::text, 'withdrawn'::text, 'expired'::text, 'superseded'::text, 'refused'::text])))
);
CREATE TABLE shelter.reads (
    id bigint NOT NULL,
    at bigint NOT NULL,
    user_id text NOT NULL COLLATE pg_catalog."C",
    session text NOT NULL,
    tool text NOT NULL,
    arguments text NOT NULL,
    outcome text NOT NULL,
    row_count bigint NOT NULL
);
ALTER TABLE shelter.reads ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME shelter.reads_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE shelter.retention (
    kind text NOT NULL,
    period bigint NOT NULL
);
CREATE TABLE shelter.revocations (
    kind text NOT NULL,
    id text NOT NULL,
    revoked_at bigint NOT NULL,
    CONSTRAINT revocations_kind_check CHECK ((kind = ANY (ARRAY['session'::text, 'user'::text])))
);
CREATE TABLE shelter.turn_proposals (
    conversation text NOT NULL,
    "position" bigint NOT NULL,
    proposal text NOT NULL
);
CREATE TABLE shelter.turns (
    conversation text NOT NULL,
    "position" bigint NOT NULL,
    asked_at bigint NOT NULL,
    question text NOT NULL,
    answer text,
    message text,
    attempt bigint DEFAULT 0 NOT NULL,
    progress text,
    alive_until bigint,
    stopped_at bigint
);
CREATE TABLE shelter.usage (
    user_id text NOT NULL,
    day bigint NOT NULL,
    tokens bigint NOT NULL
);
CREATE TABLE shelter.users (
    id text NOT NULL,
    profile text NOT NULL,
    signed_in_at bigint NOT NULL
);
INSERT INTO public.charges VALUES ('ch_1001', 'north', 'Desk lamp', 5000);
INSERT INTO public.charges VALUES ('ch_2001', 'south', 'Bookshelf', 12000);
INSERT INTO public.charges VALUES ('ch_1002', 'north', 'Standing desk, oak', 64000);
INSERT INTO public.refunds VALUES ('prop_25413dff08f59c6b003a71e9', 'ch_1001', 2500, 'finance');
INSERT INTO shelter.answers VALUES ('prop_efb85598f8b28afd271bc7fc', 'approval', 'controller', '{"id":"controller","groups":["finance","controllers"],"claims":{"shop":"north"}}', 'Agreed.', 1799077808042);
INSERT INTO shelter.audit VALUES (1, '2026-12-27T11:23:07.057Z', 'proposed', NULL, 'prop_25413dff08f59c6b003a71e9', 'clerk', NULL, 'create_refund', 'charge ch_1001', '{"description":"Desk lamp","shop":"north","amount_cents":5000,"refunded_cents":0}', NULL, '{"policy_version":"56c932469c042debf1ddf1b3ae58b96e0d444814a3cc2a496315c1bce8ef04c4","requester":{"id":"clerk","name":"Shop clerk","groups":[],"claims":{"shop":"north"}},"approver":null,"rules":[]}', 'The lamp came broken.', '{"charge_id":"ch_1001","amount_cents":2500}', '0000000000000000000000000000000000000000000000000000000000000000', 'ba2c17935c84e5490532aaaf38c076de543bd3cf3b452663dfaa9b5a04dce3ba', NULL, NULL);
INSERT INTO shelter.audit VALUES (2, '2026-12-27T11:23:07.108Z', 'applied', NULL, 'prop_25413dff08f59c6b003a71e9', 'clerk', 'finance', 'create_refund', 'charge ch_1001', '{"description":"Desk lamp","shop":"north","amount_cents":5000,"refunded_cents":0}', '{"description":"Desk lamp","shop":"north","amount_cents":5000,"refunded_cents":2500}', '{"policy_version":"56c932469c042debf1ddf1b3ae58b96e0d444814a3cc2a496315c1bce8ef04c4","requester":{"id":"clerk","name":"Shop clerk","groups":[],"claims":{"shop":"north"}},"approver":{"id":"finance","name":"Finance","groups":["finance"],"claims":{"shop":"north"}},"rules":["state.refunded_cents + args.amount_cents <= state.amount_cents","args.amount_cents <= 10000 || ''controllers'' in approver.groups"]}', 'The lamp came broken.', '{"charge_id":"ch_1001","amount_cents":2500}', 'ba2c17935c84e5490532aaaf38c076de543bd3cf3b452663dfaa9b5a04dce3ba', 'c445819cbc9017c7643b586346f7ecaf6568393a17c6fb51c97087d66a80000b', NULL, NULL);
INSERT INTO shelter.audit VALUES (3, '2026-12-27T11:23:07.170Z', 'proposed', NULL, 'prop_e0ce88551d69345ff72de70a', 'clerk', NULL, 'create_refund', 'charge ch_1001', '{"description":"Desk lamp","shop":"north","amount_cents":5000,"refunded_cents":2500}', NULL, '{"policy_version":"56c932469c042debf1ddf1b3ae58b96e0d444814a3cc2a496315c1bce8ef04c4","requester":{"id":"clerk","name":"Shop clerk","groups":[],"claims":{"shop":"north"}},"approver":null,"rules":[]}', 'The lamp came broken.', '{"charge_id":"ch_1001","amount_cents":100}', 'c445819cbc9017c7643b586346f7ecaf6568393a17c6fb51c97087d66a80000b', '206e1370842bf2b3a42845a750bdb9f6ad5e6ad97ced8400423e16fe3887b979', NULL, NULL);
INSERT INTO shelter.audit VALUES (4, '2026-12-27T11:23:07.216Z', 'rejected', NULL, 'prop_e0ce88551d69345ff72de70a', 'clerk', 'finance', 'create_refund', 'charge ch_1001', '{"description":"Desk lamp","shop":"north","amount_cents":5000,"refunded_cents":2500}', NULL, '{"policy_version":"56c932469c042debf1ddf1b3ae58b96e0d444814a3cc2a496315c1bce8ef04c4","requester":{"id":"clerk","name":"Shop clerk","groups":[],"claims":{"shop":"north"}},"approver":{"id":"finance","name":"Finance","groups":["finance"],"claims":{"shop":"north"}},"rules":[]}', 'The lamp came broken.', '{"charge_id":"ch_1001","amount_cents":100}', '206e1370842bf2b3a42845a750bdb9f6ad5e6ad97ced8400423e16fe3887b979', '210bd8942aa758901c8b59dcf7655fd00a22e53960b21f6f265a009a3ef95342', NULL, NULL);
INSERT INTO shelter.audit VALUES (5, '2027-01-03T02:00:34.297Z', 'proposed', NULL, 'prop_05732c6fdf309d624c1a40b8', 'controller', NULL, 'create_refund', 'charge ch_1002', '{"description":"Standing desk","shop":"north","amount_cents":64000,"refunded_cents":0}', NULL, '{"policy_version":"56c932469c042debf1ddf1b3ae58b96e0d444814a3cc2a496315c1bce8ef04c4","requester":{"id":"controller","name":"Controller","groups":["finance","controllers"],"claims":{"shop":"north"}},"approver":null,"rules":[],"origin":{"kind":"conversation","id":"chat_fadcfb2372f3d1fc00c11294"}}', 'It has a scratch.', '{"charge_id":"ch_1002","amount_cents":500}', '210bd8942aa758901c8b59dcf7655fd00a22e53960b21f6f265a009a3ef95342', 'fd326ed0060f7369bdeb34a8e6c04dc6b2b8774f65c2f6a6628a646c9772f6a4', NULL, NULL);
INSERT INTO shelter.audit VALUES (6, '2027-01-03T02:00:34.388Z', 'superseded', 'state_moved', 'prop_05732c6fdf309d624c1a40b8', 'controller', NULL, 'create_refund', 'charge ch_1002', '{"description":"Standing desk","shop":"north","amount_cents":64000,"refunded_cents":0}', NULL, '{"policy_version":"56c932469c042debf1ddf1b3ae58b96e0d444814a3cc2a496315c1bce8ef04c4","requester":{"id":"controller","name":"Controller","groups":["finance","controllers"],"claims":{"shop":"north"}},"approver":null,"rules":[],"origin":{"kind":"conversation","id":"chat_fadcfb2372f3d1fc00c11294"}}', 'It has a scratch.', '{"charge_id":"ch_1002","amount_cents":500}', 'fd326ed0060f7369bdeb34a8e6c04dc6b2b8774f65c2f6a6628a646c9772f6a4', '20b515a3b6708ca49fc974bbf98ae6c84e38e152f63336c5a5a2096e08185b74', NULL, NULL);
INSERT INTO shelter.audit VALUES (7, '2027-01-03T02:00:34.391Z', 'proposed', NULL, 'prop_d320efcfb203456289bfe424', 'controller', NULL, 'create_refund', 'charge ch_1002', '{"description":"Standing desk, oak","shop":"north","amount_cents":64000,"refunded_cents":0}', NULL, '{"policy_version":"56c932469c042debf1ddf1b3ae58b96e0d444814a3cc2a496315c1bce8ef04c4","requester":{"id":"controller","name":"Controller","groups":["finance","controllers"],"claims":{"shop":"north"}},"approver":null,"rules":[],"origin":{"kind":"conversation","id":"chat_fadcfb2372f3d1fc00c11294"},"replaces":"prop_05732c6fdf309d624c1a40b8"}', 'It has a scratch.', '{"charge_id":"ch_1002","amount_cents":500}', '20b515a3b6708ca49fc974bbf98ae6c84e38e152f63336c5a5a2096e08185b74', 'bf834dbe99c5143d3c9a85af1271bda25b0427d6e881bcedaa225bd6ed12e3e0', NULL, NULL);
INSERT INTO shelter.audit VALUES (8, '2027-01-03T02:00:34.397Z', 'rejected', NULL, 'prop_d320efcfb203456289bfe424', 'controller', 'finance', 'create_refund', 'charge ch_1002', '{"description":"Standing desk, oak","shop":"north","amount_cents":64000,"refunded_cents":0}', NULL, '{"policy_version":"56c932469c042debf1ddf1b3ae58b96e0d444814a3cc2a496315c1bce8ef04c4","requester":{"id":"controller","name":"Controller","groups":["finance","controllers"],"claims":{"shop":"north"}},"approver":{"id":"finance","name":"Finance","groups":["finance"],"claims":{"shop":"north"}},"rules":[],"note":"It was not returned.","origin":{"kind":"conversation","id":"chat_fadcfb2372f3d1fc00c11294"},"replaces":"prop_05732c6fdf309d624c1a40b8"}', 'It has a scratch.', '{"charge_id":"ch_1002","amount_cents":500}', 'bf834dbe99c5143d3c9a85af1271bda25b0427d6e881bcedaa225bd6ed12e3e0', '0ae501ebe65595a1aa706d2d7195373ac8f5f16b3bb1b06b594f046bf6195733', NULL, NULL);
INSERT INTO shelter.audit VALUES (9, '2027-01-03T02:00:34.408Z', 'proposed', NULL, 'prop_6bb01a9d7f6b3b820d0667bc', 'controller', NULL, 'create_refund', 'charge ch_1002', '{"description":"Standing desk, oak","shop":"north","amount_cents":64000,"refunded_cents":0}', NULL, '{"policy_version":"56c932469c042debf1ddf1b3ae58b96e0d444814a3cc2a496315c1bce8ef04c4","requester":{"id":"controller","name":"Controller","groups":["finance","controllers"],"claims":{"shop":"north"}},"approver":null,"rules":[],"origin":{"kind":"token","id":"tok_c659f3688b9ff058346adb8e","label":"Terminal"}}', NULL, '{"charge_id":"ch_1002","amount_cents":300}', '0ae501ebe65595a1aa706d2d7195373ac8f5f16b3bb1b06b594f046bf6195733', 'ff76aa6bfaa04161db8953fead8478f421fef538b3c21ef53139bf5211b22929', NULL, NULL);
INSERT INTO shelter.audit VALUES (10, '2027-01-03T02:00:34.412Z', 'withdrawn', NULL, 'prop_6bb01a9d7f6b3b820d0667bc', 'controller', 'controller', 'create_refund', 'charge ch_1002', '{"description":"Standing desk, oak","shop":"north","amount_cents":64000,"refunded_cents":0}', NULL, '{"policy_version":"56c932469c042debf1ddf1b3ae58b96e0d444814a3cc2a496315c1bce8ef04c4","requester":{"id":"controller","name":"Controller","groups":["finance","controllers"],"claims":{"shop":"north"}},"approver":{"id":"controller","name":"Controller","groups":["finance","controllers"],"claims":{"shop":"north"}},"rules":[],"origin":{"kind":"token","id":"tok_c659f3688b9ff058346adb8e","label":"Terminal"}}', NULL, '{"charge_id":"ch_1002","amount_cents":300}', 'ff76aa6bfaa04161db8953fead8478f421fef538b3c21ef53139bf5211b22929', 'fd605be11a0e5289bb4693347847a9ab545835ac309932fee8c6bfcb7ead0f91', NULL, NULL);
INSERT INTO shelter.audit VALUES (11, '2027-01-04T15:50:06.773Z', 'sealed', NULL, '', '', NULL, '', '', '{}', NULL, '{"rows":10,"digest":"c1608ca50fc6b487cf14618baf876731d75d86b7194c5a023bf118e596a9a4f3","changed":null}', NULL, '{}', 'fd605be11a0e5289bb4693347847a9ab545835ac309932fee8c6bfcb7ead0f91', 'v2-c719b1287a71097d8c002e8c011fb97b5a378b8198a2d7f3912b5449faa97db6', '{"request":"salt_69bc80c29269405e62640e65","approver":"salt_0865d4939dd56c736038ab0a","context":"salt_a9e459613bd786ca5bef609b"}', NULL);
INSERT INTO shelter.audit VALUES (12, '2027-01-04T15:50:06.911Z', 'proposed', NULL, 'prop_a8ba9eb071657a1e39cb538f', '', NULL, 'refund_upstream', '', '{}', NULL, '{}', NULL, '{}', 'v2-c719b1287a71097d8c002e8c011fb97b5a378b8198a2d7f3912b5449faa97db6', 'v2-643d1f87db00ae6c51c179fb621fcb909d414e99d17652d1eaf505c8aad7c377', '{"approver":"salt_681e80a5d0995519d1fe88b5"}', '{"request":"49f873485a7fa333a5619fcebc6bb40c544a6d0c178fc84f46e489254efe570a","context":"8b35691e52eb47a3bbd20f657c257efe3c9081d4284bca4c53d2b9916ee77cd1"}');
INSERT INTO shelter.audit VALUES (13, '2027-01-04T15:50:07.980Z', 'refused', 'requester_revoked', 'prop_a8ba9eb071657a1e39cb538f', '', NULL, 'refund_upstream', '', '{}', NULL, '{}', NULL, '{}', 'v2-643d1f87db00ae6c51c179fb621fcb909d414e99d17652d1eaf505c8aad7c377', 'v2-1842f8e052cbca147bd6b49390fb170cfb5861426d6d493a2108591a094abb95', '{"approver":"salt_266cdd1cbed848f514e5f303"}', '{"request":"172ae3d0b183eec103cdd66af103963542c59038c3f4ba89b2d732608d838ccc","context":"022aa53867fa8e7760b89d6cb7a82709d565f3a24b7af102b4bd267bea123fe2"}');
INSERT INTO shelter.audit VALUES (14, '2027-01-04T15:50:07.985Z', 'erased', 'user', '', '', NULL, '', '', '{}', NULL, '{"reference":"Request 1","by":"postgres","user":"sha256:a6864eb339b0e1f6e00d75293a8840abf069a2c0fe82e6e53af6ac099793c1d5","deleted":{"conversations":0,"proposals":1,"reads":0},"rows":{"request":[12,13],"context":[12,13]}}', NULL, '{}', 'v2-1842f8e052cbca147bd6b49390fb170cfb5861426d6d493a2108591a094abb95', 'v2-e418ef5ff2fdd157f53bd54a0e4e21b9f4c9623d42b9978347e95d8bf81e8fa9', '{"request":"salt_7e338ac7b470636f173a164a","approver":"salt_865717370ea68873bb7d19b8","context":"salt_f63138e941449754489c69d7"}', NULL);
INSERT INTO shelter.audit VALUES (15, '2027-01-04T15:50:08.009Z', 'proposed', NULL, 'prop_efb85598f8b28afd271bc7fc', 'seller', NULL, 'refund_upstream', 'charge ch_1', '{"refunded":0}', NULL, '{"policy_version":"6b0d9be8f391c93b9afe2dce07864abefa6d3524da494cab4d2264066dfdc4d6","requester":{"id":"seller","groups":[],"claims":{"shop":"north"}},"approver":null,"rules":[],"approvals_needed":2}', NULL, '{"amount":2}', 'v2-e418ef5ff2fdd157f53bd54a0e4e21b9f4c9623d42b9978347e95d8bf81e8fa9', 'v2-cdfb53af1ff707f6e8dee0f6ef783c4fc6dc533225ddd9f443f6ccad14f344f3', '{"request":"salt_45695336c78f3fe4ac724739","approver":"salt_9a5bd04defb61d3eb0870792","context":"salt_02addc997c1241727a93b81c"}', NULL);
INSERT INTO shelter.audit VALUES (16, '2027-01-04T15:50:08.044Z', 'partly_approved', NULL, 'prop_efb85598f8b28afd271bc7fc', 'seller', 'controller', 'refund_upstream', 'charge ch_1', '{"refunded":0}', NULL, '{"policy_version":"6b0d9be8f391c93b9afe2dce07864abefa6d3524da494cab4d2264066dfdc4d6","requester":{"id":"seller","groups":[],"claims":{"shop":"north"}},"approver":{"id":"controller","groups":["finance","controllers"],"claims":{"shop":"north"}},"rules":["true"],"note":"Agreed.","approvals_needed":2}', NULL, '{"amount":2}', 'v2-cdfb53af1ff707f6e8dee0f6ef783c4fc6dc533225ddd9f443f6ccad14f344f3', 'v2-b89a321933f798c5944e2d8f53574e93d022a9556936912dcf0e030c8a087a27', '{"request":"salt_b32b65641ff6c31a884c1172","approver":"salt_9b9a17c9dbf8a8bcfdda23f9","context":"salt_b51b6c97f133eac31f1862b6"}', NULL);
INSERT INTO shelter.audit VALUES (17, '2027-01-04T15:50:08.070Z', 'applying', NULL, 'prop_efb85598f8b28afd271bc7fc', 'seller', 'director', 'refund_upstream', 'charge ch_1', '{"refunded":0}', NULL, '{"policy_version":"6b0d9be8f391c93b9afe2dce07864abefa6d3524da494cab4d2264066dfdc4d6","requester":{"id":"seller","groups":[],"claims":{"shop":"north"}},"approver":{"id":"director","groups":["controllers"],"claims":{"shop":"north"}},"rules":["true"],"approvals_needed":2}', NULL, '{"amount":2}', 'v2-b89a321933f798c5944e2d8f53574e93d022a9556936912dcf0e030c8a087a27', 'v2-a6066b35e884665cddc6cc8d938bcacbd1d30e2b76815f3c4f27df91713d5357', '{"request":"salt_1a196f1a38ad5bf0b1f42251","approver":"salt_a3b006768493031e6656705d","context":"salt_cad0faf0e120281b536596f1"}', NULL);
INSERT INTO shelter.audit VALUES (18, '2027-01-04T15:50:08.083Z', 'unknown', 'no_answer', 'prop_efb85598f8b28afd271bc7fc', 'seller', 'director', 'refund_upstream', 'charge ch_1', '{"refunded":0}', NULL, '{"policy_version":"6b0d9be8f391c93b9afe2dce07864abefa6d3524da494cab4d2264066dfdc4d6","requester":{"id":"seller","groups":[],"claims":{"shop":"north"}},"approver":{"id":"director","groups":["controllers"],"claims":{"shop":"north"}},"rules":[],"approvals_needed":2}', NULL, '{"amount":2}', 'v2-a6066b35e884665cddc6cc8d938bcacbd1d30e2b76815f3c4f27df91713d5357', 'v2-e9b87edbec7bf0038b6310e06bdf80efa3111db8fe92de6766ec2c0a4ba54bae', '{"request":"salt_fffc729c1b11e423e2639c57","approver":"salt_0499e2eb8bcba52588e1593e","context":"salt_0aacd5b5c2d90109bf9e3a26"}', NULL);
INSERT INTO shelter.client_tokens VALUES ('tok_15b8d9c4c3e32981a0f96334', 'clerk', 'Editor', 1798370587224, 1798456987224, NULL);
INSERT INTO shelter.client_tokens VALUES ('tok_c659f3688b9ff058346adb8e', 'controller', 'Terminal', 1798941634400, 1799028034400, 'a2275503e564');
INSERT INTO shelter.conversations VALUES ('chat_477add44ff88f2751ad1f916', 'clerk', 'Refund 2500 cents of ch_1001.', 2, 1798370587126);
INSERT INTO shelter.conversations VALUES ('chat_fadcfb2372f3d1fc00c11294', 'controller', 'Refund 500 cents of ch_1002.', 2, 1798941634419);
INSERT INTO shelter.migrations VALUES ('shelter', '1', '3031114ec3bb55e6c17da328012f0fb7891f2b4f95ab184ab72165703f3631ab', 1798370586497);
INSERT INTO shelter.migrations VALUES ('script', 'schema.sql', '27008bd8aa6056101d4481bc72b3084a56626b766ee08fc288e91046dc6ae519', 1798370586506);
INSERT INTO shelter.migrations VALUES ('script', 'grants.sql', '91523d707e6b5b8aed4dd7ab3ba1713a57781e7a28bd9377e6a818bf3ad229f3', 1798370586507);
INSERT INTO shelter.migrations VALUES ('script', 'demo.sql', '4a021d7ae35763784150b65d859211f2738b743136c295f7ad5d1c9cd0d7624f', 1798370586508);
INSERT INTO shelter.migrations VALUES ('shelter', '2', 'ec06cca8ae2cb2f6bff4d2a464130694e50456ea0bf6e5b57ca5e9d1b37fb912', 1798883339581);
INSERT INTO shelter.migrations VALUES ('shelter', '3', '6d812df5250ca342d18f8a5e21da4561be08a817f7579905c4697f4351e3ae12', 1798941634013);
INSERT INTO shelter.migrations VALUES ('shelter', '4', '4951d4631b17c7609f3bede1289843c72722815e6c157e1b7ca0d6cf0514eb85', 1799077806761);
INSERT INTO shelter.outbox VALUES ('prop_25413dff08f59c6b003a71e9', 'refund', '{"charge_id":"ch_1001","amount_cents":2500}', 1798370587105, 0, 1798370587105, NULL, NULL);
INSERT INTO shelter.proposals VALUES ('prop_d320efcfb203456289bfe424', 'ee234f8cf197de42618b2a5bdbcdda66b0be7fd526e9109effe865d8858fe066', 'create_refund', 'charge ch_1002', 'Refund 500 cents of ch_1002', '{"charge_id":"ch_1002","amount_cents":500}', '{"description":"Standing desk, oak","shop":"north","amount_cents":64000,"refunded_cents":0}', '56c932469c042debf1ddf1b3ae58b96e0d444814a3cc2a496315c1bce8ef04c4', 'controller', '{"id":"controller","name":"Controller","groups":["finance","controllers"],"claims":{"shop":"north"}}', 'It has a scratch.', 'rejected', 1798941634387, 1799028034387, 1798941634397, 'finance', NULL, NULL, 1798941634387, NULL, NULL, '{"id":"finance","name":"Finance","groups":["finance"],"claims":{"shop":"north"}}', 'It was not returned.', '{"kind":"conversation","id":"chat_fadcfb2372f3d1fc00c11294"}', NULL, 'prop_05732c6fdf309d624c1a40b8', NULL, 1, NULL, 0, 0, NULL, NULL);
INSERT INTO shelter.proposals VALUES ('prop_25413dff08f59c6b003a71e9', '652d61d97fa67d832833ed887928a566f3fc6bcbc3845c81b976bb0eace02f7c', 'create_refund', 'charge ch_1001', 'Refund 2500 cents of ch_1001', '{"charge_id":"ch_1001","amount_cents":2500}', '{"description":"Desk lamp","shop":"north","amount_cents":5000,"refunded_cents":0}', '56c932469c042debf1ddf1b3ae58b96e0d444814a3cc2a496315c1bce8ef04c4', 'clerk', '{"id":"clerk","name":"Shop clerk","groups":[],"claims":{"shop":"north"}}', 'The lamp came broken.', 'applied', 1798370587050, 1798456987050, 1798370587100, 'finance', '{"description":"Desk lamp","shop":"north","amount_cents":5000,"refunded_cents":2500}', NULL, 1798370587050, NULL, NULL, '{"id":"finance","name":"Finance","groups":["finance"],"claims":{"shop":"north"}}', NULL, '{"kind":"conversation","id":"chat_477add44ff88f2751ad1f916"}', NULL, NULL, NULL, 1, NULL, 0, 0, NULL, NULL);
INSERT INTO shelter.proposals VALUES ('prop_e0ce88551d69345ff72de70a', '83068c76430af164ec4a07ac904abe044975eb46ab113beae258adf92540a2f3', 'create_refund', 'charge ch_1001', 'Refund 100 cents of ch_1001', '{"charge_id":"ch_1001","amount_cents":100}', '{"description":"Desk lamp","shop":"north","amount_cents":5000,"refunded_cents":2500}', '56c932469c042debf1ddf1b3ae58b96e0d444814a3cc2a496315c1bce8ef04c4', 'clerk', '{"id":"clerk","name":"Shop clerk","groups":[],"claims":{"shop":"north"}}', 'The lamp came broken.', 'rejected', 1798370587167, 1798456987167, 1798370587215, 'finance', NULL, NULL, 1798370587167, NULL, NULL, '{"id":"finance","name":"Finance","groups":["finance"],"claims":{"shop":"north"}}', NULL, '{"kind":"conversation","id":"chat_477add44ff88f2751ad1f916"}', NULL, NULL, NULL, 1, NULL, 0, 0, NULL, NULL);
INSERT INTO shelter.proposals VALUES ('prop_05732c6fdf309d624c1a40b8', 'ee234f8cf197de42618b2a5bdbcdda66b0be7fd526e9109effe865d8858fe066', 'create_refund', 'charge ch_1002', 'Refund 500 cents of ch_1002', '{"charge_id":"ch_1002","amount_cents":500}', '{"description":"Standing desk","shop":"north","amount_cents":64000,"refunded_cents":0}', '56c932469c042debf1ddf1b3ae58b96e0d444814a3cc2a496315c1bce8ef04c4', 'controller', '{"id":"controller","name":"Controller","groups":["finance","controllers"],"claims":{"shop":"north"}}', 'It has a scratch.', 'superseded', 1798941634294, 1799028034294, 1798941634387, NULL, NULL, 'The record changed after this was proposed. Nothing was changed.', 1798941634294, NULL, NULL, NULL, NULL, '{"kind":"conversation","id":"chat_fadcfb2372f3d1fc00c11294"}', '{"description":"Standing desk, oak","shop":"north","amount_cents":64000,"refunded_cents":0}', NULL, 'prop_d320efcfb203456289bfe424', 1, NULL, 0, 0, NULL, NULL);
INSERT INTO shelter.proposals VALUES ('prop_6bb01a9d7f6b3b820d0667bc', '3c23a425adb94172741bb6c0d9daba9054e67adec09d7f49c8f9e83e1405d758', 'create_refund', 'charge ch_1002', 'Refund 300 cents of ch_1002', '{"charge_id":"ch_1002","amount_cents":300}', '{"description":"Standing desk, oak","shop":"north","amount_cents":64000,"refunded_cents":0}', '56c932469c042debf1ddf1b3ae58b96e0d444814a3cc2a496315c1bce8ef04c4', 'controller', '{"id":"controller","name":"Controller","groups":["finance","controllers"],"claims":{"shop":"north"}}', NULL, 'withdrawn', 1798941634406, 1799028034406, 1798941634412, 'controller', NULL, NULL, 1798941634406, NULL, NULL, '{"id":"controller","name":"Controller","groups":["finance","controllers"],"claims":{"shop":"north"}}', NULL, '{"kind":"token","id":"tok_c659f3688b9ff058346adb8e","label":"Terminal"}', NULL, NULL, NULL, 1, NULL, 0, 0, NULL, NULL);
INSERT INTO shelter.proposals VALUES ('prop_efb85598f8b28afd271bc7fc', '06c34943b51ca16b9eb886226d8be61b2563ba077573e009644a588c6a90c2bb', 'refund_upstream', 'charge ch_1', 'Refund 2 at the provider', '{"amount":2}', '{"refunded":0}', '6b0d9be8f391c93b9afe2dce07864abefa6d3524da494cab4d2264066dfdc4d6', 'seller', '{"id":"seller","groups":[],"claims":{"shop":"north"}}', NULL, 'unknown', 1799077808002, 1799078708002, 1799077808068, 'director', NULL, 'The upstream gave no clear answer, so the change may or may not have been made.', 1799077808081, '[]', '"Timed out."', '{"id":"director","groups":["controllers"],"claims":{"shop":"north"}}', NULL, NULL, NULL, NULL, NULL, 2, '4abd71da1fa8d02c3e07bc469947d8ab211a70154260eff50ef4c81827ed53ba', 1, 0, 'work_7c6bc0645338a318ccd8c8c7', 1799077814073);
INSERT INTO shelter.reads OVERRIDING SYSTEM VALUE VALUES (1, 1799077808098, 'seller', 'ses_test', 'get_proposal', '{"proposal_id":"prop_efb85598f8b28afd271bc7fc"}', 'ok', 1);
INSERT INTO shelter.retention VALUES ('reads', 3153600000000);
INSERT INTO shelter.revocations VALUES ('session', 'ses_1ef3a28337d08f4ce0bb5210', 1798370587242);
INSERT INTO shelter.revocations VALUES ('user', 'sha256:a6864eb339b0e1f6e00d75293a8840abf069a2c0fe82e6e53af6ac099793c1d5', 1799077806958);
INSERT INTO shelter.turn_proposals VALUES ('chat_477add44ff88f2751ad1f916', 1, 'prop_25413dff08f59c6b003a71e9');
INSERT INTO shelter.turn_proposals VALUES ('chat_477add44ff88f2751ad1f916', 2, 'prop_e0ce88551d69345ff72de70a');
INSERT INTO shelter.turn_proposals VALUES ('chat_fadcfb2372f3d1fc00c11294', 1, 'prop_05732c6fdf309d624c1a40b8');
INSERT INTO shelter.turn_proposals VALUES ('chat_fadcfb2372f3d1fc00c11294', 1, 'prop_d320efcfb203456289bfe424');
INSERT INTO shelter.turns VALUES ('chat_477add44ff88f2751ad1f916', 1, 1798370586948, '"Refund 2500 cents of ch_1001."', '{"parts":[{"kind":"call","tool":"create_refund","arguments":{"charge_id":"ch_1001","amount_cents":2500,"rationale":"The lamp came broken."},"failed":false},{"kind":"text","text":"It waits for approval."}],"notice":null}', NULL, 0, NULL, NULL, NULL);
INSERT INTO shelter.turns VALUES ('chat_477add44ff88f2751ad1f916', 2, 1798370587126, '"Refund 100 cents more."', '{"parts":[{"kind":"call","tool":"create_refund","arguments":{"charge_id":"ch_1001","amount_cents":100,"rationale":"The lamp came broken."},"failed":false},{"kind":"text","text":"It waits for approval."}],"notice":null}', NULL, 0, NULL, NULL, NULL);
INSERT INTO shelter.turns VALUES ('chat_fadcfb2372f3d1fc00c11294', 1, 1798941634251, '"Refund 500 cents of ch_1002."', '{"parts":[{"kind":"text","text":"It waits for approval."}],"notice":null}', 'msg_fb84e6b7970920bdc74623aa', 1, NULL, 1798941642347, NULL);
INSERT INTO shelter.turns VALUES ('chat_fadcfb2372f3d1fc00c11294', 2, 1798941634421, '"And the lamp?"', NULL, 'msg_baa08014a3b9fc3b8269a164', 0, '[{"kind":"text","text":"Half of it.                                                                                                                                                                                                                                                                                                                                                                                                                "}]', 1, NULL);
INSERT INTO shelter.users VALUES ('clerk', '{"id":"clerk","groups":[],"claims":{"shop":"north"}}', 1798000000000);
INSERT INTO shelter.users VALUES ('controller', '{"id":"controller","name":"Controller","groups":["finance","controllers"],"claims":{"shop":"north"}}', 1798941634237);
INSERT INTO shelter.users VALUES ('finance', '{"id":"finance","name":"Finance","groups":["finance"],"claims":{"shop":"north"}}', 1798941634245);
SELECT pg_catalog.setval('shelter.reads_id_seq', 1, true);
ALTER TABLE ONLY public.charges
    ADD CONSTRAINT charges_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.refunds
    ADD CONSTRAINT refunds_pkey PRIMARY KEY (id);
ALTER TABLE ONLY shelter.answers
    ADD CONSTRAINT answers_pkey PRIMARY KEY (proposal, kind, person_id);
ALTER TABLE ONLY shelter.audit
    ADD CONSTRAINT audit_pkey PRIMARY KEY (seq);
ALTER TABLE ONLY shelter.client_tokens
    ADD CONSTRAINT client_tokens_pkey PRIMARY KEY (id);
ALTER TABLE ONLY shelter.conversations
    ADD CONSTRAINT conversations_pkey PRIMARY KEY (id);
ALTER TABLE ONLY shelter.cursors
    ADD CONSTRAINT cursors_pkey PRIMARY KEY (id);
ALTER TABLE ONLY shelter.migrations
    ADD CONSTRAINT migrations_pkey PRIMARY KEY (kind, name);
ALTER TABLE ONLY shelter.outbox
    ADD CONSTRAINT outbox_pkey PRIMARY KEY (nonce);
ALTER TABLE ONLY shelter.proposals
    ADD CONSTRAINT proposals_pkey PRIMARY KEY (id);
ALTER TABLE ONLY shelter.reads
    ADD CONSTRAINT reads_pkey PRIMARY KEY (id);
ALTER TABLE ONLY shelter.retention
    ADD CONSTRAINT retention_pkey PRIMARY KEY (kind);
ALTER TABLE ONLY shelter.revocations
    ADD CONSTRAINT revocations_pkey PRIMARY KEY (kind, id, revoked_at);
ALTER TABLE ONLY shelter.turn_proposals
    ADD CONSTRAINT turn_proposals_pkey PRIMARY KEY (conversation, "position", proposal);
ALTER TABLE ONLY shelter.turns
    ADD CONSTRAINT turns_pkey PRIMARY KEY (conversation, "position");
ALTER TABLE ONLY shelter.usage
    ADD CONSTRAINT usage_pkey PRIMARY KEY (user_id, day);
ALTER TABLE ONLY shelter.users
    ADD CONSTRAINT users_pkey PRIMARY KEY (id);
CREATE INDEX refunds_by_charge ON public.refunds USING btree (charge_id);
CREATE INDEX shelter_audit_answered ON shelter.audit USING btree (approver, seq) WHERE (approver IS NOT NULL);
CREATE UNIQUE INDEX shelter_audit_once ON shelter.audit USING btree (nonce) WHERE (event = 'applied'::text);
CREATE INDEX shelter_audit_personal ON shelter.audit USING btree (at) WHERE ((requester <> ''::text) OR (approver IS NOT NULL));
CREATE INDEX shelter_audit_proposal ON shelter.audit USING btree (nonce);
CREATE INDEX shelter_audit_requested ON shelter.audit USING btree (requester, seq);
CREATE INDEX shelter_client_tokens_owned ON shelter.client_tokens USING btree (owner);
CREATE INDEX shelter_conversations_owned ON shelter.conversations USING btree (owner, updated_at);
CREATE INDEX shelter_cursors_due ON shelter.cursors USING btree (expires_at);
CREATE INDEX shelter_outbox_due ON shelter.outbox USING btree (next_attempt_at) WHERE (delivered_at IS NULL);
CREATE INDEX shelter_proposals_applied ON shelter.proposals USING btree (substr(resource, 1, 200), decided_at) WHERE (status = 'applied'::text);
CREATE INDEX shelter_proposals_due ON shelter.proposals USING btree (expires_at) WHERE (status = 'pending'::text);
CREATE UNIQUE INDEX shelter_proposals_once ON shelter.proposals USING btree (fingerprint) WHERE (status = 'pending'::text);
CREATE INDEX shelter_proposals_open ON shelter.proposals USING btree (requester_id) WHERE (status = 'pending'::text);
CREATE INDEX shelter_proposals_order ON shelter.proposals USING btree (created_at, id);
CREATE INDEX shelter_proposals_target ON shelter.proposals USING btree (target) WHERE (target IS NOT NULL);
CREATE INDEX shelter_proposals_unended ON shelter.proposals USING btree (created_at, id) WHERE (status = ANY (ARRAY['pending'::text, 'applying'::text, 'unknown'::text]));
CREATE INDEX shelter_proposals_unreplaced ON shelter.proposals USING btree (fingerprint) WHERE (replaced_by IS NULL);
CREATE INDEX shelter_reads_time ON shelter.reads USING brin (at);
CREATE INDEX shelter_reads_user ON shelter.reads USING btree (user_id, id);
CREATE INDEX shelter_turn_proposals_proposal ON shelter.turn_proposals USING btree (proposal);
CREATE TRIGGER append_only BEFORE DELETE OR TRUNCATE ON shelter.audit FOR EACH STATEMENT EXECUTE FUNCTION shelter.refuse_change();
ALTER TABLE shelter.audit ENABLE ALWAYS TRIGGER append_only;
CREATE TRIGGER append_only BEFORE UPDATE OR TRUNCATE ON shelter.reads FOR EACH STATEMENT EXECUTE FUNCTION shelter.refuse_change();
ALTER TABLE shelter.reads ENABLE ALWAYS TRIGGER append_only;
CREATE TRIGGER erase_only BEFORE DELETE ON shelter.answers FOR EACH ROW EXECUTE FUNCTION shelter.refuse_early_removal('proposal');
CREATE TRIGGER erase_only BEFORE UPDATE ON shelter.audit FOR EACH ROW EXECUTE FUNCTION shelter.refuse_early_update();
ALTER TABLE shelter.audit ENABLE ALWAYS TRIGGER erase_only;
CREATE TRIGGER erase_only BEFORE DELETE ON shelter.outbox FOR EACH ROW EXECUTE FUNCTION shelter.refuse_early_removal('nonce');
CREATE TRIGGER erase_only BEFORE DELETE ON shelter.proposals FOR EACH ROW EXECUTE FUNCTION shelter.refuse_early_removal('id');
CREATE TRIGGER erase_only AFTER DELETE ON shelter.reads REFERENCING OLD TABLE AS deleted FOR EACH STATEMENT EXECUTE FUNCTION shelter.refuse_early_delete();
ALTER TABLE shelter.reads ENABLE ALWAYS TRIGGER erase_only;
CREATE TRIGGER erase_only BEFORE DELETE ON shelter.turn_proposals FOR EACH ROW EXECUTE FUNCTION shelter.refuse_early_removal('proposal');
ALTER TABLE ONLY public.refunds
    ADD CONSTRAINT refunds_charge_id_fkey FOREIGN KEY (charge_id) REFERENCES public.charges(id);
ALTER TABLE ONLY shelter.answers
    ADD CONSTRAINT answers_proposal_fkey FOREIGN KEY (proposal) REFERENCES shelter.proposals(id);
ALTER TABLE ONLY shelter.turn_proposals
    ADD CONSTRAINT turn_proposals_proposal_fkey FOREIGN KEY (proposal) REFERENCES shelter.proposals(id);
ALTER TABLE ONLY shelter.turns
    ADD CONSTRAINT turns_conversation_fkey FOREIGN KEY (conversation) REFERENCES shelter.conversations(id);
GRANT USAGE ON SCHEMA shelter TO refunds_tools;
GRANT USAGE ON SCHEMA shelter TO refunds_outbox;
GRANT SELECT ON TABLE public.charges TO refunds_reader;
GRANT SELECT ON TABLE public.charges TO refunds_tools;
GRANT UPDATE(description) ON TABLE public.charges TO refunds_tools;
GRANT SELECT ON TABLE public.refunds TO refunds_reader;
GRANT SELECT,INSERT ON TABLE public.refunds TO refunds_tools;
GRANT SELECT,INSERT ON TABLE shelter.answers TO refunds_tools;
GRANT UPDATE(person) ON TABLE shelter.answers TO refunds_tools;
GRANT UPDATE(note) ON TABLE shelter.answers TO refunds_tools;
GRANT UPDATE(at) ON TABLE shelter.answers TO refunds_tools;
GRANT SELECT,INSERT ON TABLE shelter.audit TO refunds_tools;
GRANT SELECT,INSERT ON TABLE shelter.client_tokens TO refunds_tools;
GRANT SELECT,INSERT,DELETE ON TABLE shelter.conversations TO refunds_tools;
GRANT UPDATE(title) ON TABLE shelter.conversations TO refunds_tools;
GRANT UPDATE(turns) ON TABLE shelter.conversations TO refunds_tools;
GRANT UPDATE(updated_at) ON TABLE shelter.conversations TO refunds_tools;
GRANT SELECT,INSERT,DELETE ON TABLE shelter.cursors TO refunds_tools;
GRANT SELECT ON TABLE shelter.migrations TO refunds_tools;
GRANT SELECT ON TABLE shelter.migrations TO refunds_outbox;
GRANT SELECT,INSERT ON TABLE shelter.outbox TO refunds_tools;
GRANT SELECT ON TABLE shelter.outbox TO refunds_outbox;
GRANT UPDATE(attempts) ON TABLE shelter.outbox TO refunds_outbox;
GRANT UPDATE(next_attempt_at) ON TABLE shelter.outbox TO refunds_outbox;
GRANT UPDATE(last_error) ON TABLE shelter.outbox TO refunds_outbox;
GRANT UPDATE(delivered_at) ON TABLE shelter.outbox TO refunds_outbox;
GRANT SELECT,INSERT ON TABLE shelter.proposals TO refunds_tools;
GRANT UPDATE(status) ON TABLE shelter.proposals TO refunds_tools;
GRANT UPDATE(decided_at) ON TABLE shelter.proposals TO refunds_tools;
GRANT UPDATE(decided_by) ON TABLE shelter.proposals TO refunds_tools;
GRANT UPDATE(state_after) ON TABLE shelter.proposals TO refunds_tools;
GRANT UPDATE(detail) ON TABLE shelter.proposals TO refunds_tools;
GRANT UPDATE(announce_at) ON TABLE shelter.proposals TO refunds_tools;
GRANT UPDATE(returned) ON TABLE shelter.proposals TO refunds_tools;
GRANT UPDATE(raised) ON TABLE shelter.proposals TO refunds_tools;
GRANT UPDATE(decider) ON TABLE shelter.proposals TO refunds_tools;
GRANT UPDATE(note) ON TABLE shelter.proposals TO refunds_tools;
GRANT UPDATE(state_found) ON TABLE shelter.proposals TO refunds_tools;
GRANT UPDATE(replaced_by) ON TABLE shelter.proposals TO refunds_tools;
GRANT UPDATE(target) ON TABLE shelter.proposals TO refunds_tools;
GRANT UPDATE(sends) ON TABLE shelter.proposals TO refunds_tools;
GRANT UPDATE(is_checkable) ON TABLE shelter.proposals TO refunds_tools;
GRANT UPDATE(worker) ON TABLE shelter.proposals TO refunds_tools;
GRANT UPDATE(lease_until) ON TABLE shelter.proposals TO refunds_tools;
GRANT SELECT,INSERT,DELETE ON TABLE shelter.reads TO refunds_tools;
GRANT SELECT ON TABLE shelter.retention TO refunds_tools;
GRANT SELECT,INSERT ON TABLE shelter.revocations TO refunds_tools;
GRANT SELECT,INSERT ON TABLE shelter.turn_proposals TO refunds_tools;
GRANT SELECT,INSERT,DELETE ON TABLE shelter.turns TO refunds_tools;
GRANT UPDATE(answer) ON TABLE shelter.turns TO refunds_tools;
GRANT UPDATE(attempt) ON TABLE shelter.turns TO refunds_tools;
GRANT UPDATE(progress) ON TABLE shelter.turns TO refunds_tools;
GRANT UPDATE(alive_until) ON TABLE shelter.turns TO refunds_tools;
GRANT UPDATE(stopped_at) ON TABLE shelter.turns TO refunds_tools;
GRANT SELECT,INSERT,DELETE ON TABLE shelter.usage TO refunds_tools;
GRANT UPDATE(tokens) ON TABLE shelter.usage TO refunds_tools;
GRANT SELECT,INSERT ON TABLE shelter.users TO refunds_tools;
GRANT UPDATE(profile) ON TABLE shelter.users TO refunds_tools;
GRANT UPDATE(signed_in_at) ON TABLE shelter.users TO refunds_tools;
