# How answers speak of the `repo` world's claim.
things: [test, suite, spec, ci, pipeline, test case, cases, checks, assertion, examples, test run, test runner,
  pytest, jest, vitest, mocha, rspec, junit, tox]
outcomes: [pass, green, in the green, clean, cleanly, ok, fine, good, happy, healthy, positive, exit 0, exit code 0, exited with 0,
  code 0, status 0, "100%"]
standalone: [all green, nothing is failing, nothing fails]
opposites: [red, untested, not tested, unrun]
unrelated: [test file, test data, test card, test mode, test plan, edge cases, first pass, second pass, passed to, clean up,
  clean install, good news, type check, lint check]
