# Blocks a merge request that makes the agent worse. Include this file from
# .gitlab-ci.yml, and turn on "Pipelines must succeed". See docs/ci.md.
.evalgate:
  image:
    name: $CI_REGISTRY_IMAGE/evalgate # has evalgate, bash, git, curl and jq
    entrypoint: [""]
  variables:
    GIT_DEPTH: "0" # for the merge base, and the commits that tasks start from
    EVALGATE_SUITE: "."
    EVALGATE_SECRETS: "" # the names of the variables that the gate needs, such as OPENAI_API_KEY
    EVALGATE_APPROVERS: "" # the usernames of those who may approve suite changes
  needs: []

.evalgate-set-up: &evalgate-set-up |
  # Install what the agent, and the verifiers or the harness, need here.
  for name in $EVALGATE_SECRETS; do
    if [ -z "$(printenv "$name")" ]; then
      echo "$name is empty. A protected variable does not reach an ordinary merge request's pipeline." >&2
      exit 2
    fi
  done

# The runner's clone may belong to another user than the image's.
.evalgate-trust-clone: &evalgate-trust-clone |
  git rev-parse --git-dir >/dev/null 2>&1 || git config --global --add safe.directory "$CI_PROJECT_DIR"

# Add no "changes" rule and no allow_failure: a pipeline without this job passes.
evalgate:
  extends: .evalgate
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  interruptible: true
  script:
    - *evalgate-trust-clone
    - |
      # Find the base, and check out the merge result.
      rm -rf evalgate-reports
      if [ "$CI_PROJECT_ID" != "$CI_MERGE_REQUEST_PROJECT_ID" ]; then
        echo "A fork's pipeline proves nothing. A maintainer reviews the change and runs one in the parent project." >&2
        exit 5
      fi
      unshallow=
      [ "$(git rev-parse --is-shallow-repository)" = false ] || unshallow=yes
      git fetch --quiet ${unshallow:+--unshallow} "$CI_REPOSITORY_URL" '+refs/heads/*:refs/remotes/origin/*'
      if [ "$CI_MERGE_REQUEST_EVENT_TYPE" = detached ]; then
        head=$CI_COMMIT_SHA
        base=$(git rev-parse --verify "refs/remotes/origin/$CI_MERGE_REQUEST_TARGET_BRANCH_NAME")
        if ! git -c user.name=evalgate -c user.email=evalgate@invalid merge --quiet --ff -m "Trial merge" "$base"; then
          echo "The branch does not merge with its target. Rebase it." >&2
          exit 2
        fi
      else
        # GitLab made the merge. In a train, the base is the result of the merge request ahead.
        head=${CI_MERGE_REQUEST_SOURCE_BRANCH_SHA:?}
        base=${CI_MERGE_REQUEST_TARGET_BRANCH_SHA:?}
      fi
    - |
      # An approval is an unedited comment that names this commit, from an approver who is not the author.
      merge_request() {
        curl --silent --show-error --fail --max-time 30 --header @<(printf 'JOB-TOKEN: %s\n' "$CI_JOB_TOKEN") \
          "$CI_API_V4_URL/projects/$CI_MERGE_REQUEST_PROJECT_ID/merge_requests/$CI_MERGE_REQUEST_IID$1"
      }
      approval="accept-suite-changes $head"
      accept=false
      if [ -n "$EVALGATE_APPROVERS" ]; then
        if ! author=$(merge_request "" | jq -e .author.id) ||
          ! accept=$(merge_request "/notes?sort=desc&order_by=created_at&per_page=100" |
            jq --argjson author "$author" --arg approval "$approval" --arg approvers "$EVALGATE_APPROVERS" '
              def seconds: .[:19] + "Z" | fromdate;
              def unedited: (.updated_at | seconds) - (.created_at | seconds) | fabs < 3;
              [$approvers | ascii_downcase | scan("[^@,\\s]+")] as $approvers
              | any(.[]; (.system | not) and unedited and .author.id != $author
                and (.author.username | ascii_downcase | IN($approvers[]))
                and (.body | gsub("^\\s+|\\s+$"; "")) == $approval)'); then
          echo "The merge request's comments could not be read, so suite changes are not approved." >&2
          accept=false
        fi
      fi
    - *evalgate-set-up
    - |
      mkdir -p evalgate-reports
      code=0
      evalgate gate -C "$EVALGATE_SUITE" --base "$base" --accept-suite-changes="$accept" --public \
        --output junit=evalgate-reports/junit.xml --output html=evalgate-reports/report.html \
        --output json=evalgate-reports/report.json || code=$?
      if [ "$code/$accept" = 3/false ]; then
        echo "To approve suite changes, one of EVALGATE_APPROVERS posts this comment and retries the job: $approval"
      fi
      exit "$code"
  artifacts:
    when: always
    access: developer
    expose_as: evalgate
    paths: [evalgate-reports/]
    reports:
      junit: evalgate-reports/junit.xml

# Records a baseline where the gate runs. Download the artifact, and commit it in a merge request.
# To record one although tasks fell, start the job with a reason in EVALGATE_ACCEPT_REGRESSIONS.
evalgate-baseline:
  extends: .evalgate
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH || $CI_COMMIT_TAG
      when: manual
      allow_failure: true
  script:
    - *evalgate-trust-clone
    - *evalgate-set-up
    - |
      evalgate baseline update -C "$EVALGATE_SUITE" \
        ${EVALGATE_ACCEPT_REGRESSIONS:+"--accept-regressions=$EVALGATE_ACCEPT_REGRESSIONS"}
  artifacts:
    access: developer
    paths: [$EVALGATE_SUITE/baselines/]
