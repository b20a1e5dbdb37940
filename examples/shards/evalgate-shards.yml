# Gates a pull request on several runners, in place of evalgate.yml. Make the
# "gate" job a required check, and protect this file with CODEOWNERS.
name: evalgate shards

on:
  pull_request:
    types: [opened, synchronize, reopened, edited, labeled]
  merge_group:

permissions:
  actions: read
  contents: read
  pull-requests: read

concurrency:
  group: evalgate-${{ github.event.pull_request.number || github.ref }}
  # An edit to the title or the body waits for the run before it, and repeats its result.
  cancel-in-progress: ${{ github.event.action != 'edited' || github.event.changes.base != null }}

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
          persist-credentials: false
      # Install what the agent and the verifiers need here.
      - id: plan
        uses: YOUR_ORG_HERE/evalgate@main
        with:
          command: plan
          dir: ${{ env.SUITE }}
      - name: Run this shard
        if: steps.plan.outputs.earlier == ''
        env:
          SHARD: ${{ matrix.shard }}
          SHARDS: ${{ strategy.job-total }}
          BASE: ${{ steps.plan.outputs.base }}
          ACCEPT: ${{ steps.plan.outputs.approval == 'accepted' }}
          # OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
        # A shard never exits 0. The codes of a verdict are left to the merge.
        run: |
          code=0
          evalgate gate -C "$SUITE" --shard "$SHARD/$SHARDS" --base "$BASE" --accept-suite-changes="$ACCEPT" \
            --output "json=$RUNNER_TEMP/shard-$SHARD.json" || code=$?
          case $code in 1 | 3 | 4 | 5) ;; *) exit "$code" ;; esac
      # The file can hold answers, and whoever can read the repository can download it.
      - uses: actions/upload-artifact@v7
        if: steps.plan.outputs.earlier == ''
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
          persist-credentials: false
      # Install the same here as in the shards: --finish runs the agent.
      - id: plan
        uses: YOUR_ORG_HERE/evalgate@main
        with:
          command: plan
          dir: ${{ env.SUITE }}
      - name: Repeat the last run's failure, since only the title or the body was edited
        if: steps.plan.outputs.earlier == 'failure'
        run: exit 5
      - uses: actions/download-artifact@v8
        if: steps.plan.outputs.earlier == ''
        with:
          pattern: evalgate-shard-*
          merge-multiple: true
          path: ${{ runner.temp }}/shards
      - name: Merge the shards, and make any trials that the suite's test still needs
        if: steps.plan.outputs.earlier == ''
        # env:
        #   OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
        run: |
          evalgate merge -C "$SUITE" "$RUNNER_TEMP"/shards/*.json --finish --public --format github \
            --output "markdown=$GITHUB_STEP_SUMMARY" --output "html=$RUNNER_TEMP/report.html"
      - uses: actions/upload-artifact@v7
        if: always() && steps.plan.outputs.earlier == ''
        with:
          name: evalgate-report
          path: ${{ runner.temp }}/report.html
          overwrite: true
