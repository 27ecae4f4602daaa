"""Long SQL stands in a file, beside the module that runs it."""

from importlib.resources import files

from sqlalchemy import TextClause, text


def read_sql(package: str, name: str) -> str:
    return files(package).joinpath(name).read_text(encoding="utf-8")


def load_query(package: str, name: str) -> TextClause:
    return text(read_sql(package, name))
