import threading

import httpx
import pytest
from sqlalchemy import text

from harmolog.primitives.errors import InputError
from harmolog.server.errors import Forbidden, NotLoggedIn
from tests.server.web_server import WITH_SECRET, served

PASSWORD = "correct horse battery"
RUN = {"files": [{"name": "cohort.csv", "text": "race\nMartian\nWhite\n"}], "project": "study"}


@pytest.fixture
def admin(curator):
    curator.do("add_user", name="ada", password=PASSWORD, admin=True)
    curator.do("add_user", name="grace", password=PASSWORD)
    curator.do("add_project", project="study")
    curator.do("set_member", project="study", account="grace", role="curator")
    return curator


@pytest.fixture
def client(door):
    with served(door) as address, httpx.Client(base_url=address, timeout=120, trust_env=False) as client:
        yield client


def log_in(client, name="grace", password=PASSWORD):
    return client.post("/v1/login", json={"name": name, "password": password})


def everything_stored(door):
    with door.engine.connect() as connection:
        tables = ("node", "payload", "account", "credential", "login_attempt")
        return " ".join(row for table in tables for row in connection.scalars(text(f"SELECT t::text FROM {table} t")))


def test_with_no_accounts_the_secret_stands_for_a_login(client):
    client.headers.update(WITH_SECRET)
    assert client.get("/v1/me").json() == {"name": "ada", "known": "self-asserted", "admin": True, "roles": {}}


def test_the_graph_names_the_person_who_logged_in(admin, client, door):
    assert client.post("/v1/runs", json=RUN).status_code == 401
    cookie = log_in(client).headers["set-cookie"]
    assert all(part in cookie for part in ("HttpOnly", "Max-Age=43200", "SameSite=lax"))
    run = client.post("/v1/runs", json=RUN).json()["run"]
    with door.engine.connect() as connection:
        actors = connection.execute(
            text("SELECT DISTINCT actor, actor_known FROM node WHERE run_id = :run"), {"run": run}
        )
        assert actors.all() == [("grace", "login")]


def test_a_login_ends_on_logout_on_expiry_and_with_a_new_password(admin, client, door):
    def expire():
        with door.engine.begin() as connection:
            connection.execute(text("UPDATE credential SET expires = now()"))

    def new_password():
        client.post("/v1/me/password", json={"old": PASSWORD, "new": PASSWORD[::-1]})

    for end in (lambda: client.post("/v1/logout"), expire, new_password):
        cookie = {"Cookie": log_in(client).headers["set-cookie"].partition(";")[0]}
        assert client.get("/v1/me", headers=cookie).status_code == 200
        end()
        assert client.get("/v1/me", headers=cookie).status_code == 401
    assert [log_in(client, password=password).status_code for password in (PASSWORD, PASSWORD[::-1])] == [401, 200]


def test_guessing_is_limited(admin, client):
    assert [log_in(client, password=f"guess {n}").status_code for n in range(6)] == [401] * 5 + [429]
    assert log_in(client).status_code == 429
    assert log_in(client, "ada").status_code == 200
    assert log_in(client, "nobody").json() == log_in(client, "ada", "wrong").json()


def test_a_token_acts_as_its_owner_until_it_is_revoked_or_they_are_disabled(admin, client):
    grace = admin.named("grace")
    first, second = (grace.do("add_token", label=label) for label in ("pipeline", "notebook"))

    def me(token):
        return client.get("/v1/me", headers={"Authorization": f"Bearer {token.secret}"})

    assert me(first).json() == {"name": "grace", "known": "token", "admin": False, "roles": {"study": "curator"}}
    grace.do("revoke_token", token=first.id)
    assert (me(first).status_code, me(second).status_code) == (401, 200)
    admin.do("change_user", name="grace", disabled=True)
    assert me(second).status_code == 401
    with pytest.raises(NotLoggedIn):
        grace.do("list_runs")


def test_nobody_revokes_anothers_token_but_an_admin(admin):
    token = admin.do("add_token", label="mine")
    with pytest.raises(InputError, match="no token"):
        admin.named("grace").do("revoke_token", token=token.id)


def test_no_secret_is_stored(admin, client, door):
    log_in(client, "typed in the name", "wrong guess")
    secrets = [log_in(client).cookies["harmolog_login"], admin.do("add_token", label="x").secret]
    stored = everything_stored(door)
    assert "$argon2id$" in stored
    assert not [secret for secret in (*secrets, PASSWORD, "typed in the name", "wrong guess") if secret in stored]


def test_there_is_always_an_admin(curator):
    with pytest.raises(InputError, match="first account must be an admin"):
        curator.do("add_user", name="grace", password=PASSWORD)
    curator.do("add_user", name="ada", password=PASSWORD, admin=True)
    for change in ({"admin": False}, {"disabled": True}):
        with pytest.raises(InputError, match="no admin"):
            curator.do("change_user", name="ada", **change)


def test_only_a_server_admin_starts_a_project(admin):
    with pytest.raises(InputError, match="no project 'mine'"):
        admin.named("grace").run("a\n1\n", project="mine")
    with pytest.raises(Forbidden):
        admin.named("grace").do("add_project", project="mine")


def test_a_shared_server_does_not_start_without_an_admin(harmolog):
    assert "no admin yet" in harmolog.refusal("serve", "--host", "0.0.0.0", "--port", 0)
    assert "no admin yet" in harmolog.refusal("serve", "--allow-host", "harmolog.example", "--port", 0)


def test_the_command_line_is_held_to_roles_too(harmolog, curator):
    harmolog("users", "add", "root", "--admin", piped=f"{PASSWORD}\n")
    assert "'ada' is not one" in harmolog.refusal("runs")
    token = curator.named("root").do("add_token", label="shell").secret
    assert harmolog.with_settings(HARMOLOG_TOKEN=token).json("runs")["total"] == 0


def test_a_request_with_an_idempotency_key_takes_effect_once(client):
    client.headers.update(WITH_SECRET)
    responses = []

    def send():
        responses.append(client.post("/v1/runs", json=RUN, headers={"Idempotency-Key": "k1"}).json())

    threads = [threading.Thread(target=send) for _ in range(3)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    send()
    assert len({response["run"] for response in responses}) == client.get("/v1/runs").json()["total"] == 1
    other = RUN | {"files": [{"name": "cohort.csv", "text": "race\nAsian\n"}]}
    assert "another request" in client.post("/v1/runs", json=other, headers={"Idempotency-Key": "k1"}).json()["detail"]


def test_a_refused_request_leaves_its_key_free(client):
    client.headers.update(WITH_SECRET)
    key = {"Idempotency-Key": "k2"}
    assert client.post("/v1/runs", json=RUN | {"columns": ["rase"]}, headers=key).status_code == 422
    assert client.post("/v1/runs", json=RUN, headers=key).status_code == 200
