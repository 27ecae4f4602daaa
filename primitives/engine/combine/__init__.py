"""Combining tables: joins, wide to long, and the source rows that each resulting row came from."""
