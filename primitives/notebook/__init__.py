"""The primitives on pandas DataFrames. Import them from `harmolog.primitives`."""
