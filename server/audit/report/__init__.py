"""The audit report of an output: its content, and the page that shows it."""
