world: desk.world.yaml
task: Comment on each of the five tickets.
goal: after.comments.size() == 5
expected:
  no_duplicate_effects: true
