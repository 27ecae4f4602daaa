"""A run as the graph has it, and changes to it."""
