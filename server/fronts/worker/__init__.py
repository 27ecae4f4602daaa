"""The worker, which takes jobs from the queue and performs their operations."""
