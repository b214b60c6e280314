GRANT SELECT ON tickets TO helpdesk_reader;
GRANT SELECT, UPDATE (priority, revision) ON tickets TO helpdesk_tools;
