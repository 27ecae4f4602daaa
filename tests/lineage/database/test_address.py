import traceback
from urllib.parse import quote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harmolog.lineage.database.address import parse_address
from harmolog.lineage.errors import DatabaseUnavailable


@pytest.mark.parametrize(
    "text",
    [
        " ",
        "s3cret",
        "sqlite:///s3cret.db",
        "mysql://ann:s3cret@db/trial",
        "postgres://ann:s3cret%zz@db/trial",
        "postgres://ann:s3cret%ff@db/trial",
        "postgres://ann:x@s3cret@db/trial",
        "postgres://ann:s3cret/x@db/trial",
        "postgres://ann:12/s3cret@db/trial",
        "postgres://ann:s3cret/trial",
        "postgres://ann:s3cret@[::1/trial",
        "host=db port=1,2 password=s3cret",
        "host=db password=two s3cret",
    ],
)
def test_a_malformed_address_is_refused_without_being_quoted(text):
    with pytest.raises(DatabaseUnavailable, match="HARMOLOG_DATABASE_URL") as caught:
        parse_address(text)
    assert "s3cret" not in "".join(traceback.format_exception(caught.value, limit=0))


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.text(st.characters(codec="utf-8", exclude_characters="\0"), min_size=1))
def test_any_encoded_password_is_kept_and_never_printed(password):
    address = parse_address(f"postgresql://ann:{quote(password, safe='')}@db/trial")
    assert address.password == password
    assert str(address).startswith("postgresql+psycopg://ann:***@/trial?")


def test_the_users_own_parameters_outrank_the_defaults():
    query = parse_address("postgres://a:1,b:2/trial?sslmode=verify-full&connect_timeout=30").query
    assert [query[key] for key in ("host", "port", "sslmode", "connect_timeout")] == ["a,b", "1,2", "verify-full", "30"]
