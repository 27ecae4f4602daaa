"""A conversation with the agent: what a person's words ask for, doing it, and the record of both sides."""
