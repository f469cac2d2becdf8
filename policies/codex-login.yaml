# Codex with a ChatGPT plan. The login lies in the named home, where the workload can read it.
# usage: cloche run --policy codex-login -- codex login --device-auth
#        cloche run --policy codex-login -- codex
home: codex-login
changes: keep
# Codex runs each command under bubblewrap. This is weaker, and the record says so.
nested: true
allow: [chatgpt.com:443, auth.openai.com:443]
rule:
  - deny * chatgpt.com/backend-api/codex/analytics-events/
