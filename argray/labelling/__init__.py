"""Labels from a language model behind an OpenAI-compatible address."""
