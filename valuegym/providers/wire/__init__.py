"""The wire formats in which a model is asked: Chat Completions, Responses and Messages."""
