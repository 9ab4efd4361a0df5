"""Whatever is not a house command: conversation, memory, personas and research."""
