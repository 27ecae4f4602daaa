"""Running a spec: the output table, its replay from files, and the trace of one cell."""
