"""What runs start from: stored datasets and standards."""
