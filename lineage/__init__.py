"""The PROV graph in Postgres, and all that is answered from it."""
