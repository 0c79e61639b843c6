"""One adapter per provider. Each is made from a `Setup`, as a plug-in is."""

BUILT_IN = {
    name: f"{__name__}.{reference}"
    for name, reference in {
        "anthropic": "anthropic:Anthropic",
        "azure": "openai:Azure",
        "gemini": "gemini:Gemini",
        "http": "http:Application",
        "litellm": "litellm:LiteLLM",
        "ollama": "ollama:Ollama",
        "openai": "openai:OpenAI",
        "python": "python:Function",
        "replay": "replay:Replay",
        "transformers": "transformers:LocalModel",
    }.items()
}
