"""Long operations as procrastinate jobs in the same Postgres, and the worker that runs them."""
