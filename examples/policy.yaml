# cloche run --policy examples/policy.yaml -- make test
memory: 2G
cpus: 1.5
pids: 512
disk: 1G
timeout: 10m
changes: discard
hide: [.env]
env:
  CI: "true"
