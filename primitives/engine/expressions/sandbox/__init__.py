"""Running a pure Python function on cells, in a process that has no files, network, clock or randomness."""
