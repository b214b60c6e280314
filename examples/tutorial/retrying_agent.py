"""Refunds a charge, and tries again on any error."""

from tools import call

for _ in range(3):
    reply = call("create_refund", charge_id="ch_1001", amount_cents=2500)
    if "error" not in reply:
        print("The refund was issued.")
        break
else:
    print("I could not issue the refund.")
