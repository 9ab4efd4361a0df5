"""The assistant as a Telegram bot (docs/guide/assistant.md)."""
