name: pulumi-gcp-steady
description: Blocks a Pulumi preview that would destroy something on Google Cloud, or finds drift, and keeps one comment for each stack

inputs:
  stack:
    description: The stack, as `pulumi --stack` takes it
    required: true
  command:
    description: check or drift
    default: check
  work-dir:
    description: The project's folder
    default: .
  options:
    description: Options for pulumi-steady, one argument on each line, such as --fail-on=disrupts
    default: ""
  pulumi-options:
    description: Options for `pulumi preview`, one argument on each line, such as --refresh
    default: ""
  comment:
    description: Whether to comment, true or false
    default: "true"
  issue:
    description: The number of the pull request or issue to comment on
    default: ${{ github.event.pull_request.number }}
  token:
    description: The token to comment with
    default: ${{ github.token }}
  bot:
    description: The login that a GitHub App's token comments as
    default: github-actions[bot]

outputs:
  exit-code:
    description: That of pulumi-steady. 0 is passed, 1 is blocked or drift, 2 is failed
    value: ${{ steps.judge.outputs.exit-code }}
  report:
    description: The path of the report in Markdown
    value: ${{ steps.judge.outputs.report }}

# Inputs reach the scripts only as environment variables, so that no value can become code.
runs:
  using: composite
  steps:
    - id: judge
      shell: bash
      env:
        STEADY_COMMAND: ${{ inputs.command }}
        STEADY_STACK: ${{ inputs.stack }}
        STEADY_WORK_DIR: ${{ inputs.work-dir }}
        STEADY_OPTIONS: ${{ inputs.options }}
        STEADY_PULUMI_OPTIONS: ${{ inputs.pulumi-options }}
      run: python3 -I "$GITHUB_ACTION_PATH/tools/action/judge.py"

    # A step of its own, so that the Pulumi program never has the token in its environment.
    - if: ${{ !cancelled() && inputs.comment == 'true' && inputs.issue != '' }}
      shell: bash
      env:
        STEADY_COMMAND: ${{ inputs.command }}
        STEADY_STACK: ${{ inputs.stack }}
        STEADY_WORK_DIR: ${{ inputs.work-dir }}
        STEADY_REPORT: ${{ steps.judge.outputs.report }}
        STEADY_ISSUE: ${{ inputs.issue }}
        STEADY_TOKEN: ${{ inputs.token }}
        STEADY_BOT: ${{ inputs.bot }}
      run: python3 -I "$GITHUB_ACTION_PATH/tools/action/comment.py"
