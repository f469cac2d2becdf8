# Claude Code with an API key, which stays outside. For a subscription, use claude-code-login.
# usage: ANTHROPIC_API_KEY=... cloche run --policy claude-code -- claude
home: claude-code
changes: keep
allow: [api.anthropic.com:443, platform.claude.com:443]
rule:
  # Its first start on a terminal ends unless this answers.
  - allow GET,HEAD platform.claude.com/v1/oauth/hello
secret: [ANTHROPIC_API_KEY@api.anthropic.com]
env:
  # No telemetry, error reports or self-update.
  CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: 1
  CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL: 1
