"""What lies beside the graph: the files and rows of datasets, outputs and standards."""
