GRANT SELECT ON charges, refunds TO refunds_reader;
-- To lock a row, a role must be allowed to update one of its columns.
GRANT SELECT, UPDATE (description) ON charges TO refunds_tools;
GRANT SELECT, INSERT ON refunds TO refunds_tools;
