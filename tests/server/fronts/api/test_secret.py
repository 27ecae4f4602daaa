"""A server with no accounts obeys only those who have its secret."""

import re
import subprocess

import httpx
import pytest

from tests.server.web_server import SECRET, app_of, http_client, served

PASSWORD = "correct horse battery"


@pytest.fixture
def stranger(door):
    with served(door) as address, httpx.Client(base_url=address, timeout=120, trust_env=False) as client:
        yield client


def let_in(client, routes, **options):
    filled = [(method, re.sub(r"{\w+}", "x", path)) for method, path in routes]
    return {path for method, path in filled if client.request(method, path, **options).status_code != 401}


def test_every_route_of_the_document_but_health_needs_the_secret(stranger, curator):
    paths = stranger.get("/openapi.json").json()["paths"]
    routes = [(method, path) for path in paths for method in paths[path]]
    assert len(routes) > 50
    for headers in ({}, {"Authorization": "Bearer wrong"}, {"Authorization": "Bearer"}):
        assert let_in(stranger, routes, headers=headers) == {"/health"}
    assert curator.do("verify").heads == []


def test_every_page_but_the_description_of_the_api_needs_it_too(stranger, door):
    routes = [(method, route.path) for route in app_of(door).routes for method in getattr(route, "methods", ())]
    assert ("GET", "/runs/{run}/output") in routes
    assert let_in(stranger, routes) == {"/health", "/openapi.json", "/docs", "/docs/oauth2-redirect"}


def test_a_link_trades_the_secret_for_a_cookie(stranger):
    assert stranger.get("/memory", params={"token": "wrong"}).status_code == 401
    assert stranger.get("/v1/runs", params={"token": SECRET}).status_code == 401
    followed = stranger.get("/memory", params={"search": "a b", "token": SECRET})
    assert (followed.status_code, followed.headers["location"]) == (303, "/memory?search=a+b")
    assert "HttpOnly" in followed.headers["set-cookie"]
    assert [stranger.get(path).status_code for path in ("/memory", "/v1/runs", "/ready")] == [200] * 3


def test_the_first_account_ends_the_secret(stranger, harmolog):
    stranger.get("/", params={"token": SECRET})
    with http_client(stranger.base_url) as owner:
        assert owner.post("/v1/users", json={"name": "ada", "password": PASSWORD, "admin": True}).status_code == 200
        assert (owner.get("/v1/runs").status_code, stranger.get("/v1/runs").status_code) == (401, 401)
    assert "Unset it" in harmolog.with_settings(HARMOLOG_TOKEN=SECRET).refusal("runs")


@pytest.mark.parametrize("given", ["", "chosen by the user"])
def test_serve_prints_only_a_secret_that_it_made_and_logs_none(harmolog, curator, given):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with harmolog.with_settings(HARMOLOG_TOKEN=given).start("serve", "--port", 0, "--no-worker", **pipes) as server:
        try:
            link = httpx.URL(server.stdout.readline().split()[-1])
            secret = given or link.params["token"]
            with httpx.Client(base_url=link.copy_with(query=None), timeout=120, trust_env=False) as client:
                assert client.get("/v1/me").status_code == 401
                assert client.get("/v1/me", headers={"Authorization": f"Bearer {secret}"}).json()["name"] == "ada"
                assert client.get("/", params={"token": secret}, follow_redirects=True).status_code == 200
                metrics = client.get("/metrics").raise_for_status().text
        finally:
            server.terminate()
        printed, logged = server.communicate()
    assert ("token" in link.params) == (not given)
    assert '"status": 303' in logged
    assert secret not in printed + logged + metrics
