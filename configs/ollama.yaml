# Ollama's native API. Fetch the model first: `ollama pull llama3.2`.
models:
  - name: ollama
    provider: ollama
    model: llama3.2
    base_url: http://127.0.0.1:11434
    system: You are the support assistant of an online shop.  # put your own system prompt here
    extra_body:
      options: {num_ctx: 8192}  # a longer request is an error, and is never cut
    concurrency: 4  # Ollama queues the rest, and the wait counts against `timeout`
