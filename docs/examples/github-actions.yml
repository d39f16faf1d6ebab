# Copy to .github/workflows/, and set the three repository variables and the secret that it names.
name: Check the preview

on: pull_request

permissions:
  contents: read
  id-token: write # to sign in to Google Cloud
  pull-requests: write # to comment

concurrency:
  group: preview-${{ github.ref }}
  cancel-in-progress: true

jobs:
  check:
    # A pull request from a fork gets no credentials, so the job fails for it. Skipping would count as a pass.
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false

      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"

      # requirements.txt lists pulumi-gcp-steady.
      - run: pip install -r requirements.txt

      # Without a command, this only installs Pulumi.
      - uses: pulumi/actions@v6

      - uses: google-github-actions/auth@v2
        with:
          workload_identity_provider: ${{ vars.GCP_IDENTITY_PROVIDER }}
          service_account: ${{ vars.GCP_SERVICE_ACCOUNT }}

      # The report also goes to the job summary.
      - name: Check
        env:
          PULUMI_ACCESS_TOKEN: ${{ secrets.PULUMI_ACCESS_TOKEN }}
          STACK: ${{ vars.PULUMI_STACK }}
        run: pulumi-steady check --format markdown -- --stack "$STACK" > "$RUNNER_TEMP/report.md"

      - name: Comment
        if: ${{ !cancelled() }}
        env:
          GH_TOKEN: ${{ github.token }}
          PULL_REQUEST: ${{ github.event.pull_request.html_url }}
        run: |
          if [ -s "$RUNNER_TEMP/report.md" ]; then
            gh pr comment "$PULL_REQUEST" --body-file "$RUNNER_TEMP/report.md" --edit-last --create-if-none
          fi
