-- For both engines: SQLite reads each `shelter.` as `shelter_`.
-- Times are milliseconds since 1970, and JSON is text.

CREATE TABLE shelter.proposals (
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
    status TEXT NOT NULL CHECK (status IN ('pending', 'applied', 'rejected', 'expired', 'superseded', 'refused')),
    created_at BIGINT NOT NULL,
    expires_at BIGINT NOT NULL,
    decided_at BIGINT,
    decided_by TEXT,
    state_after TEXT,
    detail TEXT,
    -- When a gateway may next try its webhook. Null once it has succeeded.
    announce_at BIGINT
);
CREATE UNIQUE INDEX shelter_proposals_once ON shelter.proposals (fingerprint) WHERE status = 'pending';
CREATE INDEX shelter_proposals_due ON shelter.proposals (expires_at) WHERE status = 'pending';
CREATE INDEX shelter_proposals_open ON shelter.proposals (requester_id) WHERE status = 'pending';
CREATE INDEX shelter_proposals_order ON shelter.proposals (created_at, id);

CREATE TABLE shelter.audit (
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
);
CREATE UNIQUE INDEX shelter_audit_once ON shelter.audit (nonce) WHERE event = 'applied';

CREATE TABLE shelter.outbox (
    nonce TEXT PRIMARY KEY,
    topic TEXT NOT NULL,
    payload TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    attempts BIGINT NOT NULL DEFAULT 0,
    next_attempt_at BIGINT NOT NULL,
    last_error TEXT,
    delivered_at BIGINT
);
CREATE INDEX shelter_outbox_due ON shelter.outbox (next_attempt_at) WHERE delivered_at IS NULL;

CREATE TABLE shelter.conversations (
    id TEXT PRIMARY KEY,
    owner TEXT NOT NULL,
    title TEXT NOT NULL,
    turns BIGINT NOT NULL,
    updated_at BIGINT NOT NULL
);
CREATE INDEX shelter_conversations_owned ON shelter.conversations (owner, updated_at);

CREATE TABLE shelter.turns (
    conversation TEXT NOT NULL REFERENCES shelter.conversations (id),
    position BIGINT NOT NULL,
    asked_at BIGINT NOT NULL,
    question TEXT NOT NULL,
    answer TEXT,
    PRIMARY KEY (conversation, position)
);

CREATE TABLE shelter.turn_proposals (
    conversation TEXT NOT NULL,
    position BIGINT NOT NULL,
    proposal TEXT NOT NULL REFERENCES shelter.proposals (id),
    PRIMARY KEY (conversation, position, proposal)
);

CREATE TABLE shelter.client_tokens (
    id TEXT PRIMARY KEY,
    owner TEXT NOT NULL,
    label TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    expires_at BIGINT NOT NULL
);
CREATE INDEX shelter_client_tokens_owned ON shelter.client_tokens (owner);

CREATE TABLE shelter.revocations (
    kind TEXT NOT NULL CHECK (kind IN ('session', 'user')),
    id TEXT NOT NULL,
    revoked_at BIGINT NOT NULL,
    PRIMARY KEY (kind, id, revoked_at)
);
