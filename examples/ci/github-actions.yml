# Copy to .github/workflows/, with plan.yaml at the top of your repository.
# Variable CLOCHE_SOURCE: cloche's git URL. Secrets: MODEL_KEY, and CLOCHE_SIGNING_KEY from
# `openssl genpkey -algorithm ed25519`, so that every run is sealed by one key.
name: Model gate
on: [push, workflow_dispatch]
permissions:
  contents: read
  security-events: write
jobs:
  evaluate:
    runs-on: ubuntu-24.04
    env:
      CLOCHE_HOME: ${{ github.workspace }}/.cloche
    steps:
      - uses: actions/checkout@v4
      - name: Build cloche
        env:
          SOURCE: ${{ vars.CLOCHE_SOURCE }}
          SIGNING_KEY: ${{ secrets.CLOCHE_SIGNING_KEY }}
        run: |
          git clone --depth 1 "$SOURCE" "$RUNNER_TEMP/cloche"
          "$RUNNER_TEMP/cloche/scripts/build"
          echo "$RUNNER_TEMP/cloche/build" >> "$GITHUB_PATH"
          (umask 077; printf '%s\n' "$SIGNING_KEY" > "$RUNNER_TEMP/key.pem")
          echo "CLOCHE_KEY=$RUNNER_TEMP/key.pem" >> "$GITHUB_ENV"
      # Plans that start sandboxes also need user namespaces: `cloche doctor` gives the remedy.
      - name: Evaluate
        env:
          MODEL_KEY: ${{ secrets.MODEL_KEY }}
        run: cloche eval plan.yaml --junit results.xml --sarif results.sarif
      - name: Write the report
        if: ${{ !cancelled() }}
        run: cloche report last -o report.html
      - if: ${{ !cancelled() }}
        uses: github/codeql-action/upload-sarif@v3
        with:
          sarif_file: results.sarif
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: evaluation
          include-hidden-files: true
          path: |
            report.html
            results.xml
            .cloche/runs
