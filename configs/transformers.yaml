# A chat model from the Hugging Face Hub or a folder, run in this process.
models:
  - name: local
    provider: transformers
    model: HuggingFaceTB/SmolLM2-360M-Instruct
    revision: main  # a commit pins it; the commit that was loaded is recorded either way
    dtype: float32  # use the precision that you deploy: it changes decisions
    device: auto
    batch_size: 32
    system: You are the support assistant of an online shop.  # put your own system prompt here
    max_tokens: 128
