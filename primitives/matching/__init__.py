"""Matching columns to attributes and values to permissible values: right, or open.

`columns` and `values` each go by three steps: `retrieve`, `score` and `accept`. A unit is decided in `numbers.units`.
"""
