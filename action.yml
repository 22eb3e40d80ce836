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
      The commit that the change goes into. By default, the base of the pull request or merge group,
      or what the branch held before a push.
    default: ""

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v5
      with:
        python-version: "3.12"
        update-environment: false

    - name: Install kernelgate
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        "$PYTHON" -m pip install --quiet --constraint "$GITHUB_ACTION_PATH/constraints.txt" \
          --target "$RUNNER_TEMP/kernelgate" --upgrade "$GITHUB_ACTION_PATH"

    - name: Review the change
      shell: bash
      working-directory: ${{ inputs.path }}
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        PYTHONPATH: ${{ runner.temp }}/kernelgate
        BASE: ${{ inputs.base }}
        EVENT_BASE: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha || github.event.before }}
      run: |
        # A shallow clone hides its commit's parents, but the commit itself still names them.
        read -r -a parents <<< "$(git cat-file commit HEAD | sed -n '/^$/q; s/^parent //p' | tr '\n' ' ')"
        base=${BASE:-$EVENT_BASE}
        # GitHub's test merge may rest on a newer base than the event names. A new branch has no "before".
        if [[ -z $BASE && ( $GITHUB_SHA == "$(git rev-parse HEAD)" && $GITHUB_REF == refs/pull/*/merge || $base =~ ^0*$ ) ]]; then
          base=${parents[0]}
        fi
        head=$(git rev-parse HEAD)
        if [[ $(git rev-parse --is-shallow-repository) == true ]]; then
          git fetch --quiet --no-tags --depth=2 origin "$head"
          if ! git merge-base --end-of-options "$base" "$head" > /dev/null 2>&1; then
            git fetch --quiet --no-tags --filter=blob:none --unshallow --end-of-options origin "$head" "$base"
          fi
        fi
        # -P keeps the pull request's files off Python's import path.
        "$PYTHON" -P -m kernelgate_cli check --base "$base" --head "$head" --format github
