# To keep the key outside, add --secret OPENAI_API_KEY@api.openai.com
allow: [api.openai.com:443]
