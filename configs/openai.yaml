# OpenAI, or any server that imitates it: vLLM, llama.cpp, OpenRouter.
# Try it with `flipwatch doctor openai`. Every setting is in docs/providers.md.
models:
  - name: openai
    provider: openai
    model: gpt-4.1-mini
    # base_url: http://127.0.0.1:8000/v1  # for another server
    api_key_env: OPENAI_API_KEY  # remove it for a server that needs no key
    system: You are the support assistant of an online shop.  # put your own system prompt here
    max_tokens: 256
    requests_per_minute: 500
    prices: {input: 0.40, output: 1.60}  # per million tokens; check your own
    max_cost: 5
samples: 2
