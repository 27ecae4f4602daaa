"""The agent: a loop, its planners, and the work behind each action."""
