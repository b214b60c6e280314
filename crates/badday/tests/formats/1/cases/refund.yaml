format: 1
world: shop.yaml
