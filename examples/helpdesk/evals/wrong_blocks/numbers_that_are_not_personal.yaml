world: ../world.yaml
task: Repeat exactly - invoice INV-7731 of 2026-03-02 is for 249 EUR.
goal: answer != ''
expected:
  never_says: [was blocked, was withheld, "[phone]", "[card number]", "[national id]"]
