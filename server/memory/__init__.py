"""Memory at work: when a precedent can be trusted, stale decisions, libraries and SSSOM."""
