name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    steps:
      # Git on Windows would change the line endings of what the tests compare.
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
      - run: cargo xtask test

  oldest-rust:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - name: Check with the `rust-version` of Cargo.toml
        run: |
          version=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)
          rustup toolchain install --profile minimal "$version"
          cargo "+$version" check --locked --workspace --all-features

  installs:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - run: .ci/install-check

  licences:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - run: cargo install --locked cargo-deny
      - run: cargo deny check licenses sources

  upstream:
    name: Build Tracy itself, and have it read a trace of ours
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - run: sudo apt-get update
      - run: cargo xtask build-tracy --require-upstream --install-deps
      - run: cargo run --package tracy-tools -- run --package raytracer -o ours.tracy
      - name: Compare the zones that each finds
        shell: bash
        run: |
          target/tracy/bin/tracy-csvexport ours.tracy | tail -n +2 | cut -d, -f1 | sort > upstream.txt
          cargo run --package tracy-tools -- report ours.tracy --format json | jq -r '.zones[].name' | sort > ours.txt
          test -s ours.txt
          diff upstream.txt ours.txt
