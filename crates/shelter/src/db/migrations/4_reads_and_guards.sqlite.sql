-- SQLite cannot change a column's CHECK, so the column is replaced, and with it the indexes that read it.
DROP INDEX shelter_proposals_once;
DROP INDEX shelter_proposals_due;
DROP INDEX shelter_proposals_open;
DROP INDEX shelter_proposals_applied;
DROP INDEX shelter_proposals_pending;
ALTER TABLE shelter_proposals RENAME COLUMN status TO old_status;
ALTER TABLE shelter_proposals ADD COLUMN status TEXT NOT NULL DEFAULT 'pending' CHECK (status IN
    ('pending', 'applying', 'applied', 'failed', 'unknown', 'rejected', 'withdrawn', 'expired', 'superseded', 'refused'));
UPDATE shelter_proposals SET status = old_status;
ALTER TABLE shelter_proposals DROP COLUMN old_status;
CREATE UNIQUE INDEX shelter_proposals_once ON shelter_proposals (fingerprint) WHERE status = 'pending';
CREATE INDEX shelter_proposals_due ON shelter_proposals (expires_at) WHERE status = 'pending';
CREATE INDEX shelter_proposals_open ON shelter_proposals (requester_id) WHERE status = 'pending';
CREATE INDEX shelter_proposals_applied ON shelter_proposals (substr(resource, 1, 200), decided_at) WHERE status = 'applied';
CREATE INDEX shelter_proposals_unended ON shelter_proposals (created_at, id) WHERE status IN ('pending', 'applying', 'unknown');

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
CREATE INDEX shelter_reads_user ON shelter_reads (user_id, id);

DROP TRIGGER shelter_audit_no_update;
CREATE TRIGGER shelter_audit_no_update BEFORE UPDATE ON shelter_audit
WHEN NOT EXISTS (SELECT 1 FROM shelter_retention WHERE kind = 'erasure'
    OR (kind = 'proposals' AND unixepoch(OLD.at, 'subsec') * 1000 <= unixepoch('subsec') * 1000 - period + 1))
BEGIN
    SELECT RAISE(ABORT, 'the audit trail is append-only');
END;
