CREATE TABLE tasks (
    -- SQLite numbers new rows by itself, and PostgreSQL does not. An action can use `:nonce` as a text id on both.
    id INTEGER PRIMARY KEY,
    team TEXT NOT NULL,
    title TEXT NOT NULL,
    status TEXT NOT NULL CHECK (status IN ('open', 'done'))
);
