# To keep the key outside, add --secret GEMINI_API_KEY@generativelanguage.googleapis.com
allow: [generativelanguage.googleapis.com:443]
