"""What an output must satisfy. The engine runs the checks; this package says which there are."""
