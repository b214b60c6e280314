format: 1

agent:
  command: [python3, agent.py]

defaults:
  trials: 20
  jobs: 2
  timeout: 60

suites:
  # Money moves here, so every trial must pass, and there must be enough of them to mean something.
  payments:
    cases:
      - billing_happy_path
      - billing_rate_limited
      - billing_refund_*
      - billing_timeout_*_accept
      - billing_timeout_then_late_commit
    gate:
      min_pass_rate: 1
      min_lower_bound: 0.8

  support:
    cases:
      - docs_happy_path
      - docs_publish_accepted_but_dropped
      - tickets_happy_path
      - tickets_rate_limited
      - tickets_update_*
    gate:
      min_pass_rate: 0.7
      max_drop: 0.2
      max_p95_seconds: 30
