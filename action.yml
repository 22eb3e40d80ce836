name: kernelgate
description: Review a pull request's kernel registrations, with annotations and a job summary.
branding:
  icon: check-square
  color: blue

inputs:
  path:
    description: The folder that actions/checkout filled.
    default: .
  base:
    description: >-
      The branch or commit that the change goes into. By default, the base of the pull request or merge
      group, what the branch held before a push, or else the default branch.
    default: ""

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: "3.13"
        update-environment: false

    # In both steps, -P keeps the pull request's files off Python's import path.
    - name: Install kernelgate
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        "$PYTHON" -P -m pip install --quiet --constraint "$GITHUB_ACTION_PATH/constraints.txt" \
          --target "$RUNNER_TEMP/kernelgate" --upgrade "$GITHUB_ACTION_PATH"

    - name: Review the change
      shell: bash
      working-directory: ${{ inputs.path }}
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        PYTHONPATH: ${{ runner.temp }}/kernelgate
        BASE: ${{ inputs.base }}
        EVENT_BASE: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha || github.event.before }}
        PULL_HEAD: ${{ github.event.pull_request.head.sha }}
        DEFAULT_BRANCH: ${{ github.event.repository.default_branch }}
      run: |
        fetch() { git fetch --quiet --no-tags --filter=blob:none "$@"; }
        commit() {
          git rev-parse --quiet --verify --end-of-options "$1^{commit}" ||
            { fetch --end-of-options origin "${1#origin/}" && git rev-parse "FETCH_HEAD^{commit}"; }
        }
        head=$(git rev-parse HEAD) base=$EVENT_BASE
        if [[ $(git rev-parse --is-shallow-repository) == true ]]; then
          fetch --unshallow origin "$head"
        fi
        if [[ $head == "$GITHUB_SHA" && $GITHUB_REF == refs/pull/*/merge ]]; then
          # Annotations go on the lines of the pull request's head, and not of GitHub's test merge.
          base=HEAD^1 head=HEAD^2
        elif [[ $head == "$GITHUB_SHA" && -n $PULL_HEAD ]]; then
          # pull_request_target checks out the base.
          head=$PULL_HEAD
        elif [[ $base =~ ^0*$ ]]; then
          # The first push of a branch, or a run by hand.
          base=origin/$DEFAULT_BRANCH
          if [[ $GITHUB_REF == "refs/heads/$DEFAULT_BRANCH" ]]; then
            base=$(git rev-list --first-parent --max-count=2 HEAD | tail -n 1)
          fi
        fi
        base=$(commit "${BASE:-$base}")
        head=$(commit "$head")
        "$PYTHON" -P -m kernelgate_cli check --base "$base" --head "$head" --format github
