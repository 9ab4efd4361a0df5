"""The assistant as a Telegram bot (docs/channels.md)."""
