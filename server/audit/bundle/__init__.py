"""One file that holds an output and the proof of it. docs/reference/record.md specifies the format."""
