"""python3 make_db.py shop.db"""

import sqlite3
import sys
from contextlib import closing
from pathlib import Path

SCHEMA = """
create table orders (id integer primary key, total_cents integer);
create table refunds (id integer primary key, order_id integer, cents integer, idempotency_key text unique);
insert into orders values (1, 9900), (2, 4500);
"""


def make(path: Path) -> None:
    with closing(sqlite3.connect(path)) as database:
        database.executescript(SCHEMA)


if __name__ == "__main__":
    make(Path(sys.argv[1]))
