"""English to SQL by rules. A reading counts only if it accounts for every word of the question."""
