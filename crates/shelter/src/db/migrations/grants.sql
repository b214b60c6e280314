-- Run at every migration, with `APP` replaced by the file's `name`.

DO $$
DECLARE
    wanted text;
BEGIN
    FOREACH wanted IN ARRAY ARRAY['APP_tools', 'APP_reader', 'APP_outbox'] LOOP
        IF NOT EXISTS (SELECT FROM pg_roles WHERE rolname = wanted) THEN
            EXECUTE format('CREATE ROLE %I NOLOGIN', wanted);
            -- So that `shelter check` can try each statement under its role.
            EXECUTE format('GRANT %I TO CURRENT_USER', wanted);
        END IF;
    END LOOP;
    IF NOT pg_has_role('APP_tools', 'APP_reader', 'MEMBER') THEN
        GRANT APP_reader TO APP_tools;
    END IF;
END
$$;

REVOKE ALL ON SCHEMA shelter FROM PUBLIC, APP_reader;
REVOKE ALL ON ALL TABLES IN SCHEMA shelter FROM PUBLIC, APP_reader, APP_tools, APP_outbox;
GRANT USAGE ON SCHEMA shelter TO APP_tools, APP_outbox;
GRANT SELECT ON shelter.migrations TO APP_tools, APP_outbox;
GRANT SELECT, INSERT ON shelter.audit, shelter.outbox, shelter.proposals, shelter.conversations, shelter.turns,
    shelter.turn_proposals, shelter.client_tokens, shelter.revocations, shelter.users, shelter.cursors TO APP_tools;
GRANT UPDATE (status, decided_at, decided_by, state_after, detail, announce_at, returned, raised,
    decider, note, state_found, replaced_by) ON shelter.proposals TO APP_tools;
GRANT UPDATE (profile, signed_in_at) ON shelter.users TO APP_tools;
GRANT DELETE ON shelter.cursors TO APP_tools;
GRANT DELETE ON shelter.conversations, shelter.turns TO APP_tools;
GRANT UPDATE (title, turns, updated_at) ON shelter.conversations TO APP_tools;
GRANT UPDATE (answer, attempt, progress, alive_until, stopped_at) ON shelter.turns TO APP_tools;
GRANT SELECT ON shelter.retention TO APP_tools;
GRANT SELECT, INSERT ON shelter.reads, shelter.answers, shelter.usage TO APP_tools;
GRANT UPDATE (target, sends, is_checkable, worker, lease_until) ON shelter.proposals TO APP_tools;
GRANT UPDATE (person, note, at) ON shelter.answers TO APP_tools;
GRANT UPDATE (tokens), DELETE ON shelter.usage TO APP_tools;
DO $$
BEGIN
    IF EXISTS (SELECT FROM shelter.retention WHERE kind = 'reads') THEN
        GRANT DELETE ON shelter.reads TO APP_tools;
    END IF;
    IF EXISTS (SELECT FROM shelter.retention WHERE kind = 'proposals') THEN
        GRANT DELETE ON shelter.proposals, shelter.turn_proposals, shelter.answers, shelter.outbox TO APP_tools;
        GRANT UPDATE (requester, approver, resource, state_before, state_after, policy_context, rationale, payload, salts, erased)
            ON shelter.audit TO APP_tools;
    END IF;
END $$;
GRANT SELECT, UPDATE (attempts, next_attempt_at, last_error, delivered_at) ON shelter.outbox TO APP_outbox;
