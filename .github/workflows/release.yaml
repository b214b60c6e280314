# A tag such as v0.1.0 makes a draft release, with both programs and a wheel of badday for each platform.
name: release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
      - name: Refuse a tag that is not the version
        run: test "v$(cargo pkgid --package badday | sed 's/.*[#@]//')" = "$GITHUB_REF_NAME"
      - run: rustup update stable
      - run: scripts/check-install dev

  build:
    strategy:
      matrix:
        include:
          # A program needs the C library of the system that built it, or a later one.
          - {runner: ubuntu-22.04, target: x86_64-unknown-linux-gnu}
          - {runner: ubuntu-22.04-arm, target: aarch64-unknown-linux-gnu}
          - {runner: macos-15, target: aarch64-apple-darwin}
          - {runner: macos-15-intel, target: x86_64-apple-darwin}
    runs-on: ${{ matrix.runner }}
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - run: rustup update stable
      - name: Pack both programs, with their completions
        run: |
          cargo build --profile dist --locked --package badday --package shelter
          mkdir -p dist pack/completions
          for program in badday shelter; do
            cp "target/dist/$program" pack
            for shell in bash fish zsh; do
              "pack/$program" completions "$shell" > "pack/completions/$program.$shell"
            done
          done
          tar -czf "dist/badday-$GITHUB_REF_NAME-$TARGET.tar.gz" -C pack .
      - name: Build the wheel
        run: |
          pip install 'maturin>=1.9,<2' pytest
          maturin build --profile dist --out dist
      - name: Try them
        run: |
          pip install dist/badday-*.whl
          badday demo
          pytest examples/gate/test_gate.py
          pack/shelter check examples/helpdesk
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: dist

  publish:
    needs: [check, build]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          path: dist
          merge-multiple: true
      - name: Make the draft
        working-directory: dist
        run: |
          sha256sum -- * > ../SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes -- * ../SHA256SUMS
        env:
          GH_REPO: ${{ github.repository }}
          GH_TOKEN: ${{ github.token }}
