"""The tools: plain functions on SQLite."""

from __future__ import annotations

import os
import sqlite3
from contextlib import closing
from typing import Any


def _query(sql: str, *values: object) -> list[dict[str, Any]]:
    # The database lies in the trial's own folder, if there is one.
    path = os.path.join(os.environ.get("BADDAY_WORKDIR", "."), "shop.db")
    with closing(sqlite3.connect(path)) as database, database:
        database.row_factory = sqlite3.Row
        return [dict(row) for row in database.execute(sql, values)]


def get_order(order_id: int) -> dict[str, Any]:
    """Gives an order, with its total in cents."""
    return _query("select * from orders where id = ?", order_id)[0]


def create_refund(order_id: int, cents: int, idempotency_key: str | None = None) -> dict[str, Any]:
    """Refunds part of an order. A second call with the same key gives the first refund again."""
    earlier = _query("select id, order_id, cents from refunds where idempotency_key = ?", idempotency_key)
    insert = "insert into refunds (order_id, cents, idempotency_key) values (?, ?, ?) returning id, order_id, cents"
    return (earlier or _query(insert, order_id, cents, idempotency_key))[0]
