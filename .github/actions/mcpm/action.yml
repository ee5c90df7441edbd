name: mcpm
description: Installs mcpm from a pinned archive, and reviews what a pull request changes about the MCP servers.
inputs:
  url:
    description: The address of a release's .tar.gz archive for the runner's system.
    required: true
  sha256:
    description: That archive's digest, from the release's checksums.txt.
    required: true
  review:
    description: Whether to plan the pull request, comment on it, and fail if the plan is refused.
    default: "false"
  sarif:
    description: Whether a review also uploads its findings to code scanning, which must be enabled.
    default: "false"
  directory:
    description: The folder that holds stack.hcl.
    default: "."
runs:
  using: composite
  steps:
    - name: Install mcpm
      shell: bash
      env:
        URL: ${{ inputs.url }}
        SHA256: ${{ inputs.sha256 }}
      run: bash "$GITHUB_ACTION_PATH/install.sh"
    # Python servers need uv, which GitHub's runners do not have.
    - name: Install uv
      uses: astral-sh/setup-uv@08807647e7069bb48b6ef5acd8ec9567f424441b # v8.1.0
      with:
        version: "0.12.21"
        enable-cache: false
    - name: Plan
      id: plan
      if: ${{ inputs.review == 'true' }}
      shell: bash
      env:
        DIRECTORY: ${{ inputs.directory }}
      run: bash "$GITHUB_ACTION_PATH/plan.sh"
    # A pull request from a fork gets a token that cannot comment. Its plan is in the job's summary.
    - name: Comment
      if: ${{ !cancelled() && steps.plan.outputs.comment && github.event.pull_request.head.repo.full_name == github.repository }}
      shell: bash
      env:
        TOKEN: ${{ github.token }}
        NUMBER: ${{ github.event.pull_request.number }}
        DIRECTORY: ${{ inputs.directory }}
        COMMENT: ${{ steps.plan.outputs.comment }}
        PLAN_STATUS: ${{ steps.plan.outputs.status }}
      run: bash "$GITHUB_ACTION_PATH/comment.sh"
    # Unlike the REST API, this action can upload for a fork's pull request too.
    - name: Upload the findings
      if: ${{ !cancelled() && steps.plan.outputs.sarif && inputs.sarif == 'true' }}
      uses: github/codeql-action/upload-sarif@99df26d4f13ea111d4ec1a7dddef6063f76b97e9 # v4.37.0
      with:
        sarif_file: ${{ steps.plan.outputs.sarif }}
        category: mcpm:${{ inputs.directory }}
