"""The login that queries run as. It is granted nothing, so no backup mentions it and databases can share it."""

import hmac
from contextlib import suppress
from typing import Any

import psycopg
from psycopg.sql import SQL, Identifier

from harmolog.lineage.errors import DatabaseUnavailable

_SET_UP = (
    "Have an administrator run CREATE ROLE harmolog_reader LOGIN PASSWORD '...' and grant it nothing, "
    "then set HARMOLOG_READER_URL to an address that logs in as that role. See docs/how-to/ask.md."
)
_HAS_RIGHTS = """
    SELECT rolsuper OR rolcreaterole OR rolcreatedb OR rolreplication OR rolbypassrls
        OR EXISTS (SELECT FROM pg_auth_members WHERE member = pg_roles.oid)
        OR EXISTS (
            SELECT FROM pg_class JOIN pg_namespace ON pg_namespace.oid = relnamespace
            WHERE nspname IN ('harmolog', 'harmolog_views') AND relkind IN ('r', 'v')
                AND has_any_column_privilege(pg_class.oid, 'SELECT')
        ), has_database_privilege(current_database(), 'TEMPORARY')
    FROM pg_roles WHERE rolname = session_user
"""
_LONGEST_NAME = 63


def connect_reader(owner: psycopg.Connection, url: str | None = None) -> psycopg.Connection:
    """A new connection: to `url`, or else beside the owner's, as a role that is created when it is first missed."""
    reader = _named_reader(url) if url else _own_reader(owner)
    try:
        _require_powerless(reader)
    except BaseException:
        reader.close()
        raise
    return reader


def _named_reader(url: str) -> psycopg.Connection:
    try:
        return psycopg.connect(url, connect_timeout=4, client_encoding="UTF8")
    except (psycopg.Error, UnicodeError):
        # libpq's complaint can quote the password.
        raise DatabaseUnavailable(f"Cannot log in with HARMOLOG_READER_URL. {_SET_UP}") from None


def _own_reader(owner: psycopg.Connection) -> psycopg.Connection:
    info = owner.info
    place = info.get_parameters() | {"host": info.host, "hostaddr": info.hostaddr, "port": info.port}
    as_owner: dict[str, Any] = place | {"dbname": info.dbname, "user": info.user, "password": info.password}
    name = f"{info.user}_reader".encode()[-_LONGEST_NAME:].decode(errors="ignore")
    # Every process that knows the owner's password arrives at the same one, so none is stored.
    password = hmac.new(info.password.encode(), name.encode(), "sha256").hexdigest() if info.password else ""
    as_reader: dict[str, Any] = as_owner | {"user": name, "password": password}
    with suppress(psycopg.OperationalError):
        return psycopg.connect(**as_reader)
    # Whether it was refused, or another process was quicker, the next login tells.
    with suppress(psycopg.Error), psycopg.connect(**as_owner, autocommit=True) as administrator:
        _create_role(administrator, name, password)
    try:
        return psycopg.connect(**as_reader)
    except psycopg.OperationalError:
        raise DatabaseUnavailable(
            f"Queries need a login of their own, and Harmolog cannot create the role {name} or log in as it. {_SET_UP}"
        ) from None


def _create_role(administrator: psycopg.Connection, name: str, password: str) -> None:
    role = Identifier(name)
    # Hashed here, so that the server's log cannot hold it.
    verifier = administrator.pgconn.encrypt_password(password.encode(), name.encode()).decode() if password else None
    with suppress(psycopg.errors.DuplicateObject):
        administrator.execute(SQL("CREATE ROLE {} LOGIN NOINHERIT PASSWORD {}").format(role, verifier))
    if verifier:
        administrator.execute(SQL("ALTER ROLE {} PASSWORD {}").format(role, verifier))
    # Only a superuser may set this.
    administrator.execute(SQL("ALTER ROLE {} SET temp_file_limit = '2GB'").format(role))


def _require_powerless(reader: psycopg.Connection) -> None:
    has_rights, has_room = reader.execute(_HAS_RIGHTS).fetchall()[0]
    reader.rollback()
    role = reader.info.user
    if has_rights:
        raise DatabaseUnavailable(f"The role {role} has rights of its own, so no query may run as it. {_SET_UP}")
    if not has_room:
        raise DatabaseUnavailable(
            f"Queries read temporary tables. Have an administrator run: "
            f'GRANT TEMPORARY ON DATABASE "{reader.info.dbname}" TO "{role}"'
        )
