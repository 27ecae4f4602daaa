"""One reader for each kind of file. They give the cells as they stand; `read` does the rest."""
