"""The forms in which a run leaves Harmolog."""
