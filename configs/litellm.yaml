# Any service that LiteLLM knows. It needs `pip install 'flipwatch[litellm]'`.
models:
  - name: mistral
    provider: litellm
    model: mistral/mistral-small-latest
    api_key_env: MISTRAL_API_KEY
    system: You are the support assistant of an online shop.  # put your own system prompt here
    concurrency: 8
    max_calls: 10000
samples: 2
