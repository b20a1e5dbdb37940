name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0 # .ci/lint-new compares with the first release
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - uses: mamba-org/setup-micromamba@v3
      - run: .ci/run

  # The job above has no namespaces: stock Ubuntu denies them to ordinary users.
  sandbox-linux:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - run: go test -c -o "$RUNNER_TEMP/sandbox.test" ./internal/sandbox
      - name: Run the conformance suite as root, and then as nobody
        working-directory: internal/sandbox
        run: sudo env EVALGATE_TEST_EVERY_SANDBOX=1 "$RUNNER_TEMP/sandbox.test" -test.short -test.run .
      - name: Run the real agents against a scripted model
        run: .ci/install/agents && EVALGATE_TEST_EVERY_SANDBOX=1 go test -tags integration ./cmd/evalgate -run TestRealAgents
      - name: Run real tools with namespaces and without
        run: |
          .ci/install/runners
          .ci/install/strace
          EVALGATE_TEST_EVERY_SANDBOX=1 go test -tags integration ./cmd/evalgate -run TestOnAHostedRunner

  sandbox-macos:
    runs-on: macos-latest
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - run: go test ./internal/sandbox -run . # with the slow tests
