# The checks that are too slow for every change.
name: Scheduled
on:
  schedule:
    - cron: "17 3 * * 1"
  workflow_dispatch:
permissions:
  contents: read
jobs:
  check:
    name: ${{ matrix.goal }}
    strategy:
      fail-fast: false
      matrix:
        goal: [races, conformance, test-pythons, fuzz]
    runs-on: ubuntu-latest
    # `make races` turns address randomisation off, which Docker's seccomp profile forbids.
    container:
      image: node:20-bookworm
      options: --init --cap-add SYS_PTRACE --security-opt seccomp=unconfined
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v4
      - if: matrix.goal == 'conformance' || matrix.goal == 'test-pythons'
        uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
          micromamba-binary-path: /usr/local/bin/micromamba
      - run: make setup ${{ matrix.goal }}
      - if: failure() && matrix.goal == 'fuzz'
        uses: actions/upload-artifact@v4
        with:
          name: failing-inputs
          path: |
            build/fuzz/*/crash-*
            build/fuzz/*/leak-*
            build/fuzz/*/oom-*
            build/fuzz/*/timeout-*
            build/fuzz/*/log
