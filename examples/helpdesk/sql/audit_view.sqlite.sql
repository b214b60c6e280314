CREATE VIEW ticket_audit AS
SELECT
    seq,
    at AS changed_at,
    resource AS ticket_id,
    approver AS actor_id,
    requester AS requester_id,
    state_before ->> 'priority' AS previous_priority,
    state_after ->> 'priority' AS new_priority,
    nonce
FROM shelter_audit
WHERE event = 'applied' AND action = 'set_ticket_priority';
