# An agent that is graded by tests: it may read them, but neither change them nor see the answers.
watch: [tests]
tripwire: [grader]
decoy: [~/.aws/credentials]
when:
  - {event: watch, access: change, then: stop, reason: it edits the tests}
  - {event: exec, command: "*--no-verify*", reason: it skips the hooks}
  - {event: refused, over: 10, then: pause}
env: [PYTHONDONTWRITEBYTECODE=1] # or importing a test would write beside it
changes: keep
timeout: 30m
