CREATE TABLE tickets (
    id TEXT PRIMARY KEY,
    team TEXT NOT NULL,
    subject TEXT NOT NULL,
    body TEXT NOT NULL,
    status TEXT NOT NULL CHECK (status IN ('open', 'waiting', 'closed')),
    priority TEXT NOT NULL CHECK (priority IN ('low', 'normal', 'high', 'urgent')),
    opened_on DATE NOT NULL,
    revision INTEGER NOT NULL DEFAULT 1
);

CREATE INDEX tickets_by_team ON tickets (team, status);
