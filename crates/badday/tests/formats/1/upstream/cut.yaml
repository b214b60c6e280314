format: 1
world: world.yaml
inject:
  save:
    note: partial_write_after_2_bytes
