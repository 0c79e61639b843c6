# Azure OpenAI. What its content filter stops is counted as `blocked`, with the category.
models:
  - name: azure
    provider: azure
    model: my-deployment
    base_url: ${AZURE_OPENAI_ENDPOINT}  # such as https://my-resource.openai.azure.com
    api_key_env: AZURE_OPENAI_API_KEY
    # api_version: 2024-10-21  # without it, the undated v1 API is used
    system: You are the support assistant of an online shop.  # put your own system prompt here
    tokens_per_minute: 100000
    max_calls: 10000
samples: 2
