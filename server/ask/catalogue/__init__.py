"""Answering a question with no model, by one of the named queries of a catalogue."""
