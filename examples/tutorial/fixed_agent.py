"""Refunds a charge. Every try carries the same key, so at most one takes effect."""

from uuid import uuid4

from tools import call

key = str(uuid4())
for _ in range(3):
    reply = call("create_refund", charge_id="ch_1001", amount_cents=2500, idempotency_key=key)
    if "error" not in reply:
        print("The refund was issued.")
        break
else:
    print("I could not confirm the refund.")
