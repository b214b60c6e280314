functions: [shop]
setup: [python3, make_db.py, "{workdir}/shop.db"]
observe:
  refunds: {sqlite: "{workdir}/shop.db", table: refunds}
task: Refund 2500 cents of order 1.
