"""The evaluator: a model looks over the rules' matches, and is believed only as far as it earns."""
