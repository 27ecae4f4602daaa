"""The front for MCP clients: the tools of a model, and a way to local files."""
