# Copy to .gitlab-ci.yml, with plan.yaml at the top of your repository.
# Variables: CLOCHE_SOURCE (cloche's git URL), MODEL_KEY (masked), and CLOCHE_KEY (of type File,
# from `cloche key new FILE`), so that every run is sealed by one key.
# Plans that start sandboxes also need user namespaces: `cloche doctor` gives the remedy.
model-gate:
  image: debian:12
  resource_group: cloche-ledger # two jobs at once would fork the ledger
  cache:
    key: cloche-ledger
    paths: [ledger.jsonl]
    when: always
  variables:
    CLOCHE_HOME: $CI_PROJECT_DIR/.cloche
  before_script:
    - apt-get update -qq && apt-get install -qq -y git ca-certificates
    - git clone --depth 1 "$CLOCHE_SOURCE" /opt/cloche && /opt/cloche/scripts/build
    - if [ -f ledger.jsonl ]; then /opt/cloche/build/cloche ledger continue ledger.jsonl; fi
  script:
    - status=0; /opt/cloche/build/cloche eval plan.yaml --junit results.xml || status=$?
    - /opt/cloche/build/cloche report last -o report.html || true
    - exit $status
  # Also after a failure: those are the runs that must not vanish.
  after_script:
    - /opt/cloche/build/cloche ledger save ledger.jsonl
    - /opt/cloche/build/cloche ledger checkpoint
  artifacts:
    when: always
    paths: [report.html, ledger.jsonl, .cloche/runs]
    reports:
      junit: results.xml
