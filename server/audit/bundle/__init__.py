"""One file that holds an output and the proof of it. docs/reference/bundle.md specifies the format."""
