# Copy this to .github/workflows/. It runs the suites of badday.yaml in four parts, then judges the gates.
name: badday

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  shard:
    runs-on: ubuntu-latest
    strategy:
      # One shard's failure must not cancel the trials of the others.
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v5
      - name: Install badday and the agent
        # Set the variable BADDAY_REPOSITORY to the Git URL of badday, and add what your agent needs.
        run: cargo install --locked --git "$REPOSITORY" badday
        env:
          REPOSITORY: ${{ vars.BADDAY_REPOSITORY }}
      - name: Run this shard
        run: badday run --shard "$SHARD" --out "$RUNNER_TEMP/shard"
        env:
          SHARD: ${{ matrix.shard }}/${{ strategy.job-total }}
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: shard-${{ matrix.shard }}
          path: ${{ runner.temp }}/shard
          overwrite: true

  # Make this the required check. It fails if a shard is missing.
  gate:
    needs: shard
    # A job that is skipped counts as passed.
    if: ${{ always() }}
    runs-on: ubuntu-latest
    steps:
      - name: Install badday
        run: cargo install --locked --git "$REPOSITORY" badday
        env:
          REPOSITORY: ${{ vars.BADDAY_REPOSITORY }}
      - uses: actions/download-artifact@v5
        with:
          pattern: shard-*
          path: shards
      - name: Judge the gates
        run: badday merge shards/* --out whole
      - name: Show the summary
        if: ${{ !cancelled() }}
        run: cat whole/summary.md >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: badday-report
          path: whole
          overwrite: true
