"""People's past decisions, as answers to repeated questions."""
