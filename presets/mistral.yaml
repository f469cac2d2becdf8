# To keep the key outside, add --secret MISTRAL_API_KEY@api.mistral.ai
allow: [api.mistral.ai:443]
