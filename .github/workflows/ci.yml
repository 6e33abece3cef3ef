name: CI
on:
  push:
    branches: [main]
  pull_request:
permissions:
  contents: read
jobs:
  ci:
    runs-on: ubuntu-latest
    # The linters' verdicts change between versions, so they are those of one Debian release.
    container:
      image: node:20-bookworm
      options: --init --cap-add SYS_PTRACE
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - run: .ci/run
