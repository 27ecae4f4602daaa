"""The address of a database, read from any of the forms that libpq accepts."""

import re

import psycopg
from psycopg.conninfo import conninfo_to_dict
from sqlalchemy import URL

from harmolog.lineage.errors import DatabaseUnavailable

_SCHEME = re.compile(r"^postgres(ql)?(\+\w+)?://", re.IGNORECASE)
_DEFAULTS = {"connect_timeout": "4", "fallback_application_name": "harmolog"}
# Neither the address nor libpq's complaint is quoted, since either may hold the password.
_MALFORMED = (
    "The database URL is not a Postgres address. Write HARMOLOG_DATABASE_URL as "
    "postgresql://USER:PASSWORD@HOST:PORT/DATABASE, with any @ / % or space in the password percent-encoded, "
    "or as 'host=HOST dbname=DATABASE user=USER'. Unset it to use the embedded database."
)


def parse_address(text: str) -> URL:
    """Read a URL or a `key=value` string. The result hides its password when printed."""
    text, is_url = _SCHEME.subn("postgresql://", text.strip())
    try:
        given = {key: str(value) for key, value in conninfo_to_dict(text).items()}
    except (psycopg.Error, UnicodeError):
        raise DatabaseUnavailable(_MALFORMED) from None
    if not given or not re.fullmatch(r"[0-9,]*", given.get("port", "")) or (is_url and _spills_password(given)):
        raise DatabaseUnavailable(_MALFORMED)
    _match_ports_to_hosts(given)
    user, password, database = (given.pop(key, None) for key in ("user", "password", "dbname"))
    return URL.create("postgresql+psycopg", user, password, database=database, query=_DEFAULTS | given)


def describe(address: URL) -> str:
    """Name a database in a message."""
    host = address.query.get("host") or address.query.get("hostaddr") or "the default host"
    port = f":{address.query['port']}" if "port" in address.query else ""
    name = f' "{address.database}"' if address.database else ""
    return f"the database{name} at {host}{port}"


def _match_ports_to_hosts(given: dict[str, str]) -> None:
    """libpq lets one port, or none, serve several hosts. SQLAlchemy wants one each."""
    hosts, ports = given.get("host", "").split(","), given.get("port", "").split(",")
    if len(hosts) > 1 and len(ports) == 1:
        given["port"] = ",".join(ports * len(hosts))
    elif len(hosts) != len(ports):
        raise DatabaseUnavailable(_MALFORMED)


def _spills_password(given: dict[str, str]) -> bool:
    """An unescaped @ or / makes libpq read the rest of a password as the host or the database."""
    host = given.get("host", "")
    return ("@" in host and not host.startswith("/")) or "@" in given.get("dbname", "")
