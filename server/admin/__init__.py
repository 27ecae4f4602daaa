"""Keeping a server running: backups, the queue of jobs, logs and checkups."""
