-- `shelter migrate` makes these roles from the file's `name`.
GRANT SELECT ON tasks TO tasks_reader;
GRANT SELECT, UPDATE (status) ON tasks TO tasks_tools;
