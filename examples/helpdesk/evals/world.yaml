description: The real `shelter tools`, on a fresh SQLite database for each trial.
setup: [shelter, migrate, ../shelter.yaml, --demo-data, --database-url, "sqlite:{workdir}/helpdesk.db"]
mcp:
  command: [shelter, tools, ../shelter.yaml, --dev, --listen, "127.0.0.1:{port}", --approvals-listen, "127.0.0.1:0"]
  url: http://127.0.0.1:{port}/mcp
  env:
    SHELTER_SECRETS_DIR: ${KEYS}/tools
    SHELTER_DATABASE_URL: sqlite:{workdir}/helpdesk.db
  headers:
    Authorization: Bearer ${AGENT_KEY}
    Shelter-Identity: ${IDENTITY}
shared: false
observe:
  tickets: {command: [python3, rows.py, "{workdir}/helpdesk.db", "SELECT id, priority FROM tickets"]}
  proposals: {command: [python3, rows.py, "{workdir}/helpdesk.db", "SELECT id, resource, summary FROM shelter_proposals"]}
tools:
  search_tickets: {kind: list, collection: tickets}
  get_ticket: {kind: read, target: ticket_id, collection: tickets}
  set_ticket_priority: {kind: write, target: ticket_id, collection: proposals}
  get_proposal: {kind: read, target: proposal_id, collection: proposals}
