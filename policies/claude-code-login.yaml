# Claude Code with a subscription. The login lies in the named home, where the workload can read it.
# usage: cloche run --policy claude-code-login -- claude
home: claude-code-login
changes: keep
allow: [api.anthropic.com:443, platform.claude.com:443]
rule:
  - allow GET,HEAD,POST platform.claude.com/v1/oauth/*
env:
  # No telemetry, error reports or self-update.
  CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: 1
  CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL: 1
