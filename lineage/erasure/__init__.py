"""Removing a dataset's contents while the chain stays whole."""
