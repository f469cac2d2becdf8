# Copy to .github/workflows/, with plan.yaml at the top of your repository.
# Variable CLOCHE_SOURCE: cloche's git URL. Secrets: MODEL_KEY, and CLOCHE_SIGNING_KEY from
# `cloche key new FILE`, so that every run is sealed by one key.
name: Model gate
on: [push, workflow_dispatch]
permissions:
  contents: read
  security-events: write
# Two jobs at once would fork the ledger.
concurrency: cloche-ledger-${{ github.ref }}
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
        run: |
          git clone --depth 1 "$SOURCE" "$RUNNER_TEMP/cloche"
          "$RUNNER_TEMP/cloche/scripts/build"
          echo "$RUNNER_TEMP/cloche/build" >> "$GITHUB_PATH"
      - uses: actions/cache/restore@v4
        with:
          path: ledger.jsonl
          key: cloche-ledger-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: cloche-ledger-
      - name: Continue the ledger
        id: ledger
        env:
          SIGNING_KEY: ${{ secrets.CLOCHE_SIGNING_KEY }}
        run: |
          printenv SIGNING_KEY | cloche key import -
          if [ -f ledger.jsonl ]; then cloche ledger continue ledger.jsonl; fi
      # Plans that start sandboxes also need user namespaces: `cloche doctor` gives the remedy.
      - name: Evaluate
        env:
          MODEL_KEY: ${{ secrets.MODEL_KEY }}
        run: cloche eval plan.yaml --junit results.xml --sarif results.sarif
      # Also after a failure or a cancellation: those are the runs that must not vanish.
      - name: Save the ledger
        if: ${{ always() && steps.ledger.outcome == 'success' }}
        run: |
          cloche ledger save ledger.jsonl
          cloche ledger checkpoint
      - if: ${{ always() && steps.ledger.outcome == 'success' }}
        uses: actions/cache/save@v4
        with:
          path: ledger.jsonl
          key: cloche-ledger-${{ github.run_id }}-${{ github.run_attempt }}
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
            ledger.jsonl
            .cloche/runs
