# Gates a pull request on several runners, in place of evalgate.yml. Make the
# "gate" job a required check, and protect this file with CODEOWNERS.
name: evalgate shards

on:
  pull_request:
    types: [opened, synchronize, reopened, labeled]

permissions:
  contents: read

concurrency:
  group: evalgate-${{ github.event.pull_request.number }}
  cancel-in-progress: true

env:
  SUITE: "."

jobs:
  shard:
    runs-on: ubuntu-24.04 # the same as in evalgate-baseline.yml
    timeout-minutes: 120
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4, 5, 6, 7, 8] # from 1, with no gaps
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 2 # GitHub's trial merge, and the base as its first parent
          persist-credentials: false
      # Install what the agent and the verifiers need here.
      - uses: YOUR_ORG_HERE/evalgate@main
        with:
          command: install
      - name: Run this shard
        env:
          SHARD: ${{ matrix.shard }}
          SHARDS: ${{ strategy.job-total }}
          # Only the event that adds the label approves, and not from the author.
          ACCEPT: >-
            ${{ github.event.action == 'labeled' && github.event.label.name == 'accept-suite-changes'
            && github.event.sender.login != github.event.pull_request.user.login }}
          # OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
        # A shard never exits 0. The codes of a verdict are left to the merge.
        run: |
          code=0
          evalgate gate -C "$SUITE" --shard "$SHARD/$SHARDS" --base 'HEAD^1' --accept-suite-changes="$ACCEPT" \
            --output "json=$RUNNER_TEMP/shard-$SHARD.json" || code=$?
          case $code in 1 | 3 | 4 | 5) ;; *) exit "$code" ;; esac
      # The file can hold answers, and whoever can read the repository can download it.
      - uses: actions/upload-artifact@v7
        with:
          name: evalgate-shard-${{ matrix.shard }}
          path: ${{ runner.temp }}/shard-${{ matrix.shard }}.json
          if-no-files-found: error
          retention-days: 1
          overwrite: true

  gate:
    needs: shard
    if: always() # GitHub counts a skipped job as passed. The merge fails on a missing shard.
    runs-on: ubuntu-24.04 # the same as the shards
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 2
          persist-credentials: false
      # Install the same here as in the shards: --finish runs the agent.
      - uses: YOUR_ORG_HERE/evalgate@main
        with:
          command: install
      - uses: actions/download-artifact@v8
        with:
          pattern: evalgate-shard-*
          merge-multiple: true
          path: ${{ runner.temp }}/shards
      - name: Merge the shards, and make any trials that the suite's test still needs
        # env:
        #   OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
        run: |
          evalgate merge -C "$SUITE" "$RUNNER_TEMP"/shards/*.json --finish --public --format github \
            --output "markdown=$GITHUB_STEP_SUMMARY" --output "html=$RUNNER_TEMP/report.html"
      - uses: actions/upload-artifact@v7
        if: always()
        with:
          name: evalgate-report
          path: ${{ runner.temp }}/report.html
          overwrite: true
