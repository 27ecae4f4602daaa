"""Everything that Harmolog does, each defined once with typed input and output."""
