"""The append-only graph: its vocabulary, its tables and its hash chain."""
