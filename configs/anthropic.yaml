# Anthropic's Messages API. No temperature is sent unless you set one: newer models reject it.
models:
  - name: anthropic
    provider: anthropic
    model: claude-haiku-4-5
    api_key_env: ANTHROPIC_API_KEY
    system: You are the support assistant of an online shop.  # put your own system prompt here
    concurrency: 16
    max_calls: 10000
samples: 2
