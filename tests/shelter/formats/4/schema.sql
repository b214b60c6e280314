CREATE TABLE charges (
    id TEXT PRIMARY KEY,
    shop TEXT NOT NULL,
    description TEXT NOT NULL,
    amount_cents INTEGER NOT NULL
);

CREATE TABLE refunds (
    id TEXT PRIMARY KEY,
    charge_id TEXT NOT NULL REFERENCES charges (id),
    amount_cents INTEGER NOT NULL CHECK (amount_cents > 0),
    approved_by TEXT NOT NULL
);

CREATE INDEX refunds_by_charge ON refunds (charge_id);
