"""Language models: the one client that calls them, their tools, and what they may see."""
