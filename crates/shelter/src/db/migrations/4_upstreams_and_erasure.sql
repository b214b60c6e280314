-- The audit trail. Both are JSON objects, by the name of a part of the row: its salt while it is there, and its digest
-- once it is erased.
ALTER TABLE shelter.audit ADD COLUMN salts TEXT;
ALTER TABLE shelter.audit ADD COLUMN erased TEXT;
CREATE INDEX shelter_audit_proposal ON shelter.audit (nonce);
CREATE INDEX shelter_audit_personal ON shelter.audit (at) WHERE requester <> '' OR approver IS NOT NULL;

-- The file's periods, in milliseconds. Only the owner writes them, and the triggers let `tools` erase nothing younger.
CREATE TABLE shelter.retention (
    kind TEXT PRIMARY KEY,
    period BIGINT NOT NULL
);

-- Proposals
ALTER TABLE shelter.proposals ADD COLUMN approvals_needed BIGINT NOT NULL DEFAULT 1;
-- These five are set when it is first sent to an upstream. `target` is a digest of the upstream and the resource.
ALTER TABLE shelter.proposals ADD COLUMN target TEXT;
ALTER TABLE shelter.proposals ADD COLUMN sends BIGINT NOT NULL DEFAULT 0;
-- 1 if its check said no before that, so that a yes can be its own doing.
ALTER TABLE shelter.proposals ADD COLUMN is_checkable BIGINT NOT NULL DEFAULT 0;
-- Who is applying it, and until when by the database's clock.
ALTER TABLE shelter.proposals ADD COLUMN worker TEXT;
ALTER TABLE shelter.proposals ADD COLUMN lease_until BIGINT;
CREATE INDEX shelter_proposals_target ON shelter.proposals (target) WHERE target IS NOT NULL;

-- Approvals that were not the last one needed, and the word of whoever settled an unknown outcome.
CREATE TABLE shelter.answers (
    proposal TEXT NOT NULL REFERENCES shelter.proposals (id),
    kind TEXT NOT NULL CHECK (kind IN ('approval', 'settlement')),
    person_id TEXT NOT NULL,
    person TEXT NOT NULL,
    note TEXT,
    at BIGINT NOT NULL,
    PRIMARY KEY (proposal, kind, person_id)
);

-- Model tokens. A day counts from 1970, in UTC.
CREATE TABLE shelter.usage (
    user_id TEXT NOT NULL,
    day BIGINT NOT NULL,
    tokens BIGINT NOT NULL,
    PRIMARY KEY (user_id, day)
);
