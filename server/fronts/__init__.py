"""The ways in: command line, REST API, web app, MCP, chat and the worker. None holds logic."""
