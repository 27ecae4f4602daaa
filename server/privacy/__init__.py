"""What may leave a project."""
