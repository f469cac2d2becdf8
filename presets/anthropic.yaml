# To keep the key outside, add --secret ANTHROPIC_API_KEY@api.anthropic.com
allow: [api.anthropic.com:443]
