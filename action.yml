name: evalgate
description: Block a pull request when it makes an AI agent worse.

inputs:
  command:
    description: >-
      "gate"; "install" to put evalgate on PATH and run nothing; or "plan" to do that and set the
      outputs base, approval and earlier, for a workflow that calls evalgate itself.
    default: gate
  binary:
    description: The path of an evalgate binary. Without it, the action builds its own checkout.
    default: ""
  dir:
    description: The folder that holds evalgate.cue.
    default: "."
  candidate:
    description: The candidate, if the suite has several.
    default: ""
  jobs:
    description: The most trials at once. The default is one for each CPU, or up to 16 for an agent that calls a model.
    default: ""
  base:
    description: The git ref to gate against. The default is the pull request's base.
    default: ""
  paths:
    description: >-
      Paths or globs from the repository's top, one a line. If any are given, the gate is skipped
      when they, the suite's folder and the workflows are all as in the base.
    default: ""
  secrets:
    description: >-
      The names of the environment variables that the gate needs, or "none". Without it, a pull
      request from a fork is taken to lack them.
    default: ""
  accept-label:
    description: The label that approves suite changes, until the next push. Empty turns that off.
    default: accept-suite-changes
  self-accept:
    description: Whether the label counts when the pull request's author adds it.
    default: "false"
  reuse:
    description: >-
      Whether to keep trials in the Actions cache, so that a later push to the same pull request
      pays only for what it changes.
    default: "false"
  cache:
    description: >-
      Whether to keep what prepare installs in the Actions cache, on a GitHub-hosted runner. With
      "public", a public repository's branches save it too, where any fork can read it.
    default: "false"
  namespaces:
    description: >-
      Whether to allow user namespaces on a GitHub-hosted runner, which the sandbox needs for a
      private loopback and for services.
    default: "true"
  comment:
    description: Whether to keep a comment on the pull request.
    default: "true"
  name:
    description: Names the artifact and tells comments apart. The default comes from dir and candidate.
    default: ""
  token:
    description: Fetches the base, reads earlier runs, writes the comment and removes the label. The gate never gets it.
    default: ${{ github.token }}

outputs:
  status:
    description: pass, regression, error, drift, unsound, inconclusive, skipped, repeated or not-run.
    value: ${{ steps.run.outputs.status }}
  exit-code:
    description: The exit code that the action ends with.
    value: ${{ steps.run.outputs.exit-code }}
  reports:
    description: The folder that holds the reports.
    value: ${{ steps.plan.outputs.reports }}
  base:
    description: The commit to gate against, which is in the clone.
    value: ${{ steps.plan.outputs.base }}
  approval:
    description: '"accepted" if suite changes are approved.'
    value: ${{ steps.plan.outputs.approval }}
  earlier:
    description: If only the title or the body was edited, the result to repeat, "success" or "failure".
    value: ${{ steps.plan.outputs.earlier }}

# Values reach the scripts through env alone, so that none is ever read as shell.
runs:
  using: composite
  steps:
    - id: plan
      name: Find the base and decide what to run
      if: inputs.command != 'install'
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/action/plan.sh"
      env:
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_DIR: ${{ inputs.dir }}
        INPUT_CANDIDATE: ${{ inputs.candidate }}
        INPUT_BASE: ${{ inputs.base }}
        INPUT_PATHS: ${{ inputs.paths }}
        INPUT_SECRETS: ${{ inputs.secrets }}
        INPUT_ACCEPT_LABEL: ${{ inputs.accept-label }}
        INPUT_SELF_ACCEPT: ${{ inputs.self-accept }}
        INPUT_REUSE: ${{ inputs.reuse }}
        INPUT_CACHE: ${{ inputs.cache }}
        INPUT_NAME: ${{ inputs.name }}
        INPUT_TOKEN: ${{ inputs.token }}

    - id: install
      name: Install evalgate
      if: steps.plan.outputs.mode != 'skip'
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/action/install.sh"
      env:
        INPUT_BINARY: ${{ inputs.binary }}

    - name: Allow user namespaces
      if: steps.plan.outputs.mode != 'skip'
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/action/namespaces.sh"
      env:
        INPUT_NAMESPACES: ${{ inputs.namespaces }}

    - name: Restore the trials of earlier pushes
      if: steps.plan.outputs.store != ''
      uses: actions/cache/restore@v5
      continue-on-error: true
      with:
        path: ${{ steps.plan.outputs.store }}
        key: ${{ steps.plan.outputs.store-key }}
        restore-keys: ${{ steps.plan.outputs.store-prefix }}

    - name: Restore what prepare installed
      if: steps.plan.outputs.prepared != ''
      uses: actions/cache/restore@v5
      continue-on-error: true
      with:
        path: ${{ steps.plan.outputs.prepared }}
        key: ${{ steps.plan.outputs.prepared-key }}
        restore-keys: ${{ steps.plan.outputs.prepared-prefix }}

    - name: Note what was restored
      if: steps.plan.outputs.save-prepared != ''
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/action/prepared.sh" before
      continue-on-error: true
      env:
        STEP_PREPARED: ${{ steps.plan.outputs.prepared }}

    - id: run
      name: Run evalgate
      if: inputs.command == 'gate'
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/action/run.sh"
      env:
        INPUT_DIR: ${{ inputs.dir }}
        INPUT_CANDIDATE: ${{ inputs.candidate }}
        INPUT_JOBS: ${{ inputs.jobs }}
        STEP_BINARY: ${{ steps.install.outputs.binary }}
        STEP_MODE: ${{ steps.plan.outputs.mode }}
        STEP_EARLIER: ${{ steps.plan.outputs.earlier }}
        STEP_BASE: ${{ steps.plan.outputs.base }}
        STEP_APPROVAL: ${{ steps.plan.outputs.approval }}
        STEP_REPORTS: ${{ steps.plan.outputs.reports }}
        STEP_STORE: ${{ steps.plan.outputs.store }}

    # A push cancels the run before it, whose trials are paid for too.
    - name: Keep the trials for later pushes
      if: always() && steps.plan.outputs.store != ''
      uses: actions/cache/save@v5
      continue-on-error: true
      with:
        path: ${{ steps.plan.outputs.store }}
        key: ${{ steps.plan.outputs.store-key }}

    - name: Update the pull request
      if: inputs.command == 'gate'
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/action/publish.sh"
      env:
        INPUT_COMMENT: ${{ inputs.comment }}
        INPUT_ACCEPT_LABEL: ${{ inputs.accept-label }}
        INPUT_TOKEN: ${{ inputs.token }}
        STEP_MODE: ${{ steps.plan.outputs.mode }}
        STEP_EARLIER: ${{ steps.plan.outputs.earlier }}
        STEP_NAME: ${{ steps.plan.outputs.name }}
        STEP_APPROVAL: ${{ steps.plan.outputs.approval }}
        STEP_REPORTS: ${{ steps.plan.outputs.reports }}

    - id: prepared
      name: See whether prepare installed more
      if: steps.plan.outputs.save-prepared != ''
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/action/prepared.sh" after
      continue-on-error: true
      env:
        STEP_PREPARED: ${{ steps.plan.outputs.prepared }}

    - name: Keep what prepare installed
      if: steps.prepared.outputs.changed != ''
      uses: actions/cache/save@v5
      continue-on-error: true
      with:
        path: ${{ steps.plan.outputs.prepared }}
        key: ${{ steps.plan.outputs.prepared-key }}

    - name: Upload the reports
      if: inputs.command == 'gate' && steps.plan.outputs.mode != 'skip'
      uses: actions/upload-artifact@v7
      continue-on-error: true
      with:
        name: ${{ steps.plan.outputs.name }}
        path: ${{ steps.plan.outputs.reports }}
        overwrite: true

    - name: End with the verdict
      if: inputs.command == 'gate'
      shell: bash
      run: exit "${STEP_EXIT_CODE:-2}"
      env:
        STEP_EXIT_CODE: ${{ steps.run.outputs.exit-code }}
