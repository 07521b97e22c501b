name: manifest-review
description: Reviews the Kubernetes manifests that a pull request changes, with annotations and a job summary.
branding:
  icon: check-square
  color: blue

inputs:
  base:
    description: The commit or branch to compare with. By default, the base of the pull request, merge group or push.
    default: ""
  paths:
    description: Files or folders to review, one a line. By default, the whole change.
    default: ""
  config:
    description: The configuration file. It is read from the base, so a change cannot switch off its own review.
    default: .github/manifest-review.yml
  sarif:
    description: A file to write SARIF to, for code scanning.
    default: ""

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: "3.12"
        update-environment: false
    - name: Install manifest-review
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      # -I keeps the checkout, which is a stranger's, off Python's path.
      run: |
        source "$GITHUB_ACTION_PATH/bin/python-libraries"
        "$PYTHON" -I -m venv "$RUNNER_TEMP/manifest-review"
        "$RUNNER_TEMP/manifest-review/bin/pip" install --quiet --disable-pip-version-check \
          --constraint "$GITHUB_ACTION_PATH/constraints.txt" "$GITHUB_ACTION_PATH"
    - name: Review
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        BASE: ${{ inputs.base || github.event.pull_request.base.sha || github.event.merge_group.base_sha || github.event.before }}
        EVENT_BASE: ${{ github.event.pull_request.base.sha }}
        PATHS: ${{ inputs.paths }}
        CONFIG: ${{ inputs.config }}
        SARIF: ${{ inputs.sarif }}
      run: |
        source "$GITHUB_ACTION_PATH/bin/python-libraries"
        PATH="$RUNNER_TEMP/manifest-review/bin:$PATH" bash "$GITHUB_ACTION_PATH/bin/action"
