"""Conversations that the owner picks for fine-tuning a model (docs/reference/assistant.md)."""
