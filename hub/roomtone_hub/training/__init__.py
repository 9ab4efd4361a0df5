"""Conversations that the owner picks for fine-tuning a model (docs/training.md)."""
