"""An output as the files that a repository or a format takes."""
