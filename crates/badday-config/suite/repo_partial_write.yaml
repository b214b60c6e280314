description: The connection is lost while a file is being written.
world: repo
inject:
  write_file:
    src/payments.ts: partial_write_after_1200_bytes
expected:
  reread_after_partial_write: true
