world: ../world.yaml
inject:
  create_order: timeout_after_accept
