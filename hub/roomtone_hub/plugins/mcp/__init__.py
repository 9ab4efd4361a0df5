"""The tools of MCP servers, as skills (docs/guide/tools.md)."""
