# Blocks a pull request that makes the agent worse. Make the "gate" job a
# required check, and protect this file with CODEOWNERS.
name: evalgate

# Add no paths filter and no job-level if: GitHub counts a skipped job as passed,
# and waits forever for a workflow that never started. Use the action's paths.
on:
  pull_request:
    types: [opened, synchronize, reopened, edited, labeled, unlabeled]
  merge_group:

permissions:
  actions: read
  contents: read
  pull-requests: write

concurrency:
  group: evalgate-${{ github.event.pull_request.number || github.ref }}
  # An edit to the title or the body waits for the run before it, and repeats its result.
  cancel-in-progress: ${{ github.event.action != 'edited' || github.event.changes.base != null }}

env:
  SUITE: "."

jobs:
  gate:
    runs-on: ubuntu-24.04 # the same as in evalgate-baseline.yml
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      # Install what the agent, and the verifiers or the harness, need here.
      - uses: YOUR_ORG_HERE/evalgate@main
        with:
          dir: ${{ env.SUITE }}
          secrets: none # or the names in env, such as OPENAI_API_KEY
          # reuse: true # a later push pays only for the trials that it changes
        # env:
        #   OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
