CREATE TRIGGER shelter_audit_no_update BEFORE UPDATE ON shelter_audit
BEGIN
    SELECT RAISE(ABORT, 'the audit trail is append-only');
END;

CREATE TRIGGER shelter_audit_no_delete BEFORE DELETE ON shelter_audit
BEGIN
    SELECT RAISE(ABORT, 'the audit trail is append-only');
END;

-- REPLACE deletes the rows in its way without firing the trigger above.
CREATE TRIGGER shelter_audit_no_replace BEFORE INSERT ON shelter_audit
WHEN NEW.seq <= (SELECT max(seq) FROM shelter_audit)
    OR (NEW.event = 'applied' AND EXISTS (SELECT 1 FROM shelter_audit WHERE nonce = NEW.nonce AND event = 'applied'))
BEGIN
    SELECT RAISE(ABORT, 'the audit trail is append-only');
END;
