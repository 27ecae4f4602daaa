"""Tables that stay where they are, and that Spark reads: their profile, applying a spec to them, and its receipt."""
