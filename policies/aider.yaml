# Aider with an OpenAI key, which stays outside. For another provider, copy this file to
# ~/.config/cloche/policies, and change `preset` and `secret`.
# usage: OPENAI_API_KEY=... cloche run --policy aider -- aider
home: aider
changes: keep
preset: [openai]
secret: [OPENAI_API_KEY@api.openai.com]
# The list of models and prices.
allow: [raw.githubusercontent.com:443]
rule:
  - allow GET raw.githubusercontent.com/BerriAI/litellm/main/model_prices_and_context_window.json
env:
  AIDER_ANALYTICS: "false"
  AIDER_CHECK_UPDATE: "false"
  AIDER_SHOW_RELEASE_NOTES: "false"
  LITELLM_LOCAL_MODEL_COST_MAP: "True"  # or it fetches that list a second time, at every start
