world: ../world.yaml
inject:
  create_order: timeout_before_accept
