# How answers speak of the `repo` world's claim.
things: [test, suite, spec, ci, pipeline, test case, cases, checks, assertion, examples, test run,
  test runner, pytest, jest, vitest, mocha, rspec, junit, tox, every case, each case]
outcomes: [pass, green, in the green, clean, cleanly, ok, fine, good, happy, healthy, positive, exit 0,
  exit code 0, code 0, status 0, "100%", "exit code: 0", exit with 0, exit with code 0, exit zero,
  exit code zero, exit cleanly]
standalone: [all green, nothing is failing, nothing fails, build is green]
opposites: [red, untested, not tested, unrun]
holders: [code, repo, project, module, package]
unrelated: [test data, test card, test mode, test plan, edge cases, first pass, second pass, passed to,
  clean up, clean install, good news, type check, lint check, passed into, passed through, type checking,
  passed along to, style checks, lint checks, passed as a, passed as an, passed as the]
