# A coding agent that may call its model, install packages and read GitHub, and nothing else.
# usage: ANTHROPIC_API_KEY=... cloche run --policy examples/agent.yaml -- AGENT
preset: [anthropic, pip-readonly, npm-readonly, github-readonly]
secret: [ANTHROPIC_API_KEY@api.anthropic.com]
budget:
  - {host: api.anthropic.com, requests: 500}
  - {host: "*", sent: 200M}
leak:
  - {host: "*", find: [secret, card, iban]}
hide: [.env]
changes: keep
timeout: 1h
