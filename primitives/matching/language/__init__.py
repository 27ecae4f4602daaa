"""How headers and values are read as words, levels and meanings."""
