"""One module for each format. Its `read(source)` gives a standard, or None where the source is of another format."""
