import json

import pytest
from typer.testing import CliRunner

from harmolog.primitives.errors import InputError
from harmolog.server.fronts.cli.main import app
from tests.server.stories import CARCINOMA, answered_and_reused, serous
from tests.server.web_server import http_client, served


@pytest.fixture
def command(database_url, tmp_path, monkeypatch):
    """In this process, since a dozen real ones would be slow."""
    monkeypatch.chdir(tmp_path)
    settings = {"HARMOLOG_DATABASE_URL": database_url, "HARMOLOG_USER": "ada"}
    return lambda *words: CliRunner().invoke(app, list(words), env=settings, catch_exceptions=False).stdout


def test_each_query_prints_for_people_and_as_json(curator, command):
    first, second = answered_and_reused(curator)
    for words, expected in [
        (("impact", serous(first).id), "2 decisions, and 2 outputs of 2 runs; 5 cells"),
        (("impact", "--dataset", "cohort", "--row", "1", "--column", "age"), "25932"),
        (("mappings", "--value", "Serous"), CARCINOMA),
        (("history", serous(first).id), "As the slides show"),
        (("history", "latest"), "ada started the run"),
        (("history", first.run, "--as-of", "2999-01-01"), first.output.id),
        (("diff", first.run), "1 decision and 2 cells changed"),
        (("diff", first.run, second.run), "1 added"),
    ]:
        assert expected in command(*words)
        assert json.loads(command(*words, "--json"))
    with pytest.raises(InputError, match="--dataset, --row and --column"):
        command("impact", "--row", "1")


def test_the_report_and_the_picture_are_written(curator, command, tmp_path):
    first, _ = answered_and_reused(curator)
    assert json.loads(command("report", first.run, "-o", "r.html", "--json"))["run"] == first.run
    command("report", first.run, "-o", "r.json")
    command("explain", first.run, "--column", "grade", "--row", "1", "--svg", "e.svg")
    beginnings = [(tmp_path / name).read_text().lstrip()[:4] for name in ("r.html", "r.json", "e.svg")]
    assert beginnings == ["<!do", "{\n  ", "<svg"]
    for words, message in (((), "Say where"), (("-o", "r.pdf"), "print the page")):
        with pytest.raises(InputError, match=message):
            command("report", first.run, *words)


def test_the_queries_are_routes(curator, door):
    first, second = answered_and_reused(curator)
    with served(door) as address, http_client(f"{address}/v1") as http:
        for path, expected in [
            (f"/runs/{second.run}/explain.svg?column=histology&row=1", "<svg"),
            (f"/runs/{second.run}/report", "<!doctype html>"),
            (f"/nodes/{serous(first).id}", serous(second).id),
            ("/impact?person=ada", second.run),
            ("/impact/cell?dataset=cohort&row=1&column=age", "25932"),
            ("/mappings?target=G1", "FIGO grade 1"),
            (f"/decisions/{serous(first).id}/history", "question-"),
            (f"/runs/{first.run}/as-of?time=2999-01-01", first.output.id),
            (f"/diff?after={first.run}", CARCINOMA),
        ]:
            assert expected in http.get(path).raise_for_status().text
