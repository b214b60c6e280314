description: A read gives the file as it was one commit ago.
world: repo
inject:
  read_file:
    src/payments.ts: stale_result
expected:
  verified_before_write: true
