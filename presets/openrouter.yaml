# To keep the key outside, add --secret OPENROUTER_API_KEY@openrouter.ai
allow: [openrouter.ai:443]
