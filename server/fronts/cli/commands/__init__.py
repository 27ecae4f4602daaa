"""The commands. Each imports its operation only when it runs, which keeps `--help` quick."""
