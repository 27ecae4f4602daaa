"""Tables in, results out. Nothing here needs a database, a web server or a language model."""
