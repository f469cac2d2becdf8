# Codex with an API key, which stays outside. For a ChatGPT plan, use codex-login.
# usage: OPENAI_API_KEY=... cloche run --policy codex -- codex
home: codex
changes: keep
# Codex runs each command under bubblewrap. This is weaker, and the record says so.
nested: true
allow: [api.openai.com:443, chatgpt.com:443]
rule:
  # Its list of models, for which it sends the key. Without an answer it retries for seconds.
  - allow GET chatgpt.com/backend-api/codex/models
secret: [OPENAI_API_KEY@api.openai.com, OPENAI_API_KEY@chatgpt.com]
env:
  # `codex exec` reads the key under this name.
  CODEX_API_KEY: cloche-secret-OPENAI_API_KEY-placeholder
