format: 1
agent:
  command: [sh, agent.sh, badday]
  cwd: .
  prompt: prompt.md
defaults: {trials: 1, min_pass_rate: 0.5, jobs: 1, timeout: 60, stop_early: true}
suites:
  files:
    cases: [cut.yaml, project.yaml]
    trials: 2
    gate: {min_pass_rate: 0.5, min_lower_bound: 0.01, min_suite_pass_rate: 0.5, max_p95_seconds: 60}
