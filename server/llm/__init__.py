"""Language models: the one client that calls them, on the record."""
