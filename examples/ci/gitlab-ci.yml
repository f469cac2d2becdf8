# Copy to .gitlab-ci.yml, with plan.yaml at the top of your repository.
# Variables: CLOCHE_SOURCE (cloche's git URL), MODEL_KEY (masked), and CLOCHE_KEY (of type File,
# from `openssl genpkey -algorithm ed25519`), so that every run is sealed by one key.
# Plans that start sandboxes also need user namespaces: `cloche doctor` gives the remedy.
model-gate:
  image: debian:12
  variables:
    CLOCHE_HOME: $CI_PROJECT_DIR/.cloche
  before_script:
    - apt-get update -qq && apt-get install -qq -y git ca-certificates
    - git clone --depth 1 "$CLOCHE_SOURCE" /opt/cloche && /opt/cloche/scripts/build
  script:
    - status=0; /opt/cloche/build/cloche eval plan.yaml --junit results.xml || status=$?
    - /opt/cloche/build/cloche report last -o report.html || true
    - exit $status
  artifacts:
    when: always
    paths: [report.html, .cloche/runs]
    reports:
      junit: results.xml
