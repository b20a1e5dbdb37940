# Measures each release and proposes the result as the next baseline. The
# repository's settings must allow Actions to create pull requests.
name: evalgate baseline

on:
  release:
    types: [released]
  workflow_dispatch:
    inputs:
      accept-regressions:
        description: A reason to record the baseline although tasks fell, as when it is stale.
        type: string

permissions:
  contents: write
  pull-requests: write

concurrency: evalgate-baseline

env:
  SUITE: "."

jobs:
  record:
    runs-on: ubuntu-24.04 # the same as in evalgate.yml, or the gate would compare machines
    timeout-minutes: 180
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      # Install what the agent, and the verifiers or the harness, need here, as in evalgate.yml.
      - uses: YOUR_ORG_HERE/evalgate@main
        with:
          command: install
      - name: Record the baseline
        run: evalgate baseline update -C "$SUITE" ${REASON:+"--accept-regressions=$REASON"}
        env:
          REASON: ${{ inputs.accept-regressions }}
          # OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
      - name: Propose it
        env:
          GH_TOKEN: ${{ github.token }}
          BRANCH: evalgate/baseline-${{ github.run_id }}-${{ github.run_attempt }}
        run: |
          git switch -c "$BRANCH"
          git add -- "$SUITE/baselines"
          git -c user.name='github-actions[bot]' -c user.email='41898282+github-actions[bot]@users.noreply.github.com' \
            commit -m "Record the baseline of $GITHUB_REF_NAME"
          gh auth setup-git
          git push origin "$BRANCH"
          gh pr create --head "$BRANCH" --title "Record the baseline of $GITHUB_REF_NAME" \
            --body "Review the figures, then add the accept-suite-changes label, which starts the gate."
