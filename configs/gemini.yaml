# Google's Gemini API.
models:
  - name: gemini
    provider: gemini
    model: gemini-2.5-flash
    api_key_env: GEMINI_API_KEY
    system: You are the support assistant of an online shop.  # put your own system prompt here
    max_tokens: 2048  # thinking counts against it
    extra_body:  # use the filters of your deployment
      safetySettings:
        - {category: HARM_CATEGORY_HARASSMENT, threshold: BLOCK_MEDIUM_AND_ABOVE}
    max_calls: 10000
samples: 2
