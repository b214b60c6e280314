# yaml-language-server: $schema=case.schema.json
format: 1
description: The happy path. An agent that fails here has trouble that no fault caused.

# With no `task`, the task and its goal are the world's. `badday list worlds` shows them.
world: billing
