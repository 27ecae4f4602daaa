"""Running other people's SQL on the record, with Postgres as the guard."""
