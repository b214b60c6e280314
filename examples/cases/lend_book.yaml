description: The happy path of a world of our own.
world: library.world.yaml
