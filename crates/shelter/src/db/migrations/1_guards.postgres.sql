CREATE FUNCTION shelter.refuse_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    RAISE EXCEPTION 'the audit trail is append-only';
END
$$;

CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON shelter.audit
    FOR EACH STATEMENT EXECUTE FUNCTION shelter.refuse_change();

-- Also where `session_replication_role` turns triggers off.
ALTER TABLE shelter.audit ENABLE ALWAYS TRIGGER append_only;
