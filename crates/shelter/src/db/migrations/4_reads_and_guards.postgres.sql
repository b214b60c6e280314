ALTER TABLE shelter.proposals DROP CONSTRAINT proposals_status_check;
ALTER TABLE shelter.proposals ADD CONSTRAINT proposals_status_check CHECK (status IN
    ('pending', 'applying', 'applied', 'failed', 'unknown', 'rejected', 'withdrawn', 'expired', 'superseded', 'refused'));
DROP INDEX shelter.shelter_proposals_pending;
CREATE INDEX shelter_proposals_unended ON shelter.proposals (created_at, id) WHERE status IN ('pending', 'applying', 'unknown');

CREATE TABLE shelter.reads (
    id BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    at BIGINT NOT NULL,
    user_id TEXT COLLATE "C" NOT NULL,
    session TEXT NOT NULL,
    tool TEXT NOT NULL,
    arguments TEXT NOT NULL,
    outcome TEXT NOT NULL,
    row_count BIGINT NOT NULL
);
CREATE INDEX shelter_reads_user ON shelter.reads (user_id, id);
CREATE INDEX shelter_reads_time ON shelter.reads USING brin (at);

-- Whether what was written at that time is past its period. The owner's `shelter erase` adds the kind `erasure` for the
-- length of its own transaction.
CREATE FUNCTION shelter.may_erase(wanted text, written timestamptz) RETURNS boolean LANGUAGE sql SET search_path = pg_catalog AS $$
    SELECT EXISTS (SELECT FROM shelter.retention
        WHERE kind = 'erasure' OR (kind = wanted AND written <= clock_timestamp() - period * interval '1 millisecond'))
$$;

CREATE FUNCTION shelter.refuse_early_update() RETURNS trigger LANGUAGE plpgsql SET search_path = pg_catalog AS $$
BEGIN
    IF NOT shelter.may_erase('proposals', OLD.at::timestamptz) THEN
        RAISE EXCEPTION 'the audit trail is append-only';
    END IF;
    RETURN NEW;
END $$;

CREATE FUNCTION shelter.refuse_early_delete() RETURNS trigger LANGUAGE plpgsql SET search_path = pg_catalog AS $$
BEGIN
    IF NOT shelter.may_erase('reads', (SELECT to_timestamp(coalesce(max(at), 0) / 1000.0) FROM deleted)) THEN
        RAISE EXCEPTION 'the audit trail is append-only';
    END IF;
    RETURN NULL;
END $$;

-- For the rows of a proposal, whose id is in the column that the trigger names. The owner may delete any.
CREATE FUNCTION shelter.refuse_early_removal() RETURNS trigger LANGUAGE plpgsql SET search_path = pg_catalog AS $$
BEGIN
    IF NOT has_table_privilege('shelter.retention', 'INSERT') AND EXISTS (SELECT FROM shelter.proposals p
        WHERE p.id = to_jsonb(OLD) ->> TG_ARGV[0] AND NOT shelter.may_erase('proposals', to_timestamp(p.created_at / 1000.0))) THEN
        RAISE EXCEPTION 'this proposal is within its retention period';
    END IF;
    RETURN OLD;
END $$;

CREATE TRIGGER erase_only BEFORE DELETE ON shelter.proposals FOR EACH ROW EXECUTE FUNCTION shelter.refuse_early_removal('id');
CREATE TRIGGER erase_only BEFORE DELETE ON shelter.outbox FOR EACH ROW EXECUTE FUNCTION shelter.refuse_early_removal('nonce');
CREATE TRIGGER erase_only BEFORE DELETE ON shelter.answers FOR EACH ROW EXECUTE FUNCTION shelter.refuse_early_removal('proposal');
CREATE TRIGGER erase_only BEFORE DELETE ON shelter.turn_proposals FOR EACH ROW EXECUTE FUNCTION shelter.refuse_early_removal('proposal');

DROP TRIGGER append_only ON shelter.audit;
CREATE TRIGGER append_only BEFORE DELETE OR TRUNCATE ON shelter.audit FOR EACH STATEMENT EXECUTE FUNCTION shelter.refuse_change();
CREATE TRIGGER erase_only BEFORE UPDATE ON shelter.audit FOR EACH ROW EXECUTE FUNCTION shelter.refuse_early_update();
CREATE TRIGGER append_only BEFORE UPDATE OR TRUNCATE ON shelter.reads FOR EACH STATEMENT EXECUTE FUNCTION shelter.refuse_change();
CREATE TRIGGER erase_only AFTER DELETE ON shelter.reads REFERENCING OLD TABLE AS deleted
    FOR EACH STATEMENT EXECUTE FUNCTION shelter.refuse_early_delete();
ALTER TABLE shelter.audit ENABLE ALWAYS TRIGGER append_only, ENABLE ALWAYS TRIGGER erase_only;
ALTER TABLE shelter.reads ENABLE ALWAYS TRIGGER append_only, ENABLE ALWAYS TRIGGER erase_only;
