import re

import pytest

from harmolog.server.operations.catalog import all_operations
from tests.paper_case import ANSWERS, COLUMNS
from tests.server.command_line import CommandLine
from tests.server.web_server import http_client
from tests.shared_data import shared

COHORT = {"name": "cohort.csv", "text": "gender,race\nM,Martian\nF,White\n"}


@pytest.fixture(scope="module")
def client(postgres, tmp_path_factory):
    with postgres.migrated_database() as url:
        harmolog = CommandLine(tmp_path_factory.mktemp("served"), HARMOLOG_DATABASE_URL=url)
        with (
            harmolog.serving("--no-worker") as address,
            http_client(address) as client,
        ):
            yield client


@pytest.fixture(scope="module")
def run(client):
    answers = [{"kind": "column", "column": name, "target": name} for name in ("gender", "race")]
    return client.post("/v1/runs", json={"files": [COHORT], "answers": answers, "project": "small"}).json()["run"]


def test_the_papers_case_through_rest(client):
    source = ("dou-paper.csv", shared("cptac/dou-paper.csv").read_bytes())
    uploads = {"files": source, "answers_file": ("answers.csv", ANSWERS)}
    started = client.post("/v1/runs", files=uploads, data={"columns": list(COLUMNS), "target": "gdc"}).json()
    run = f"/v1/runs/{started['run']}"

    questions = client.get(f"{run}/questions").json()["questions"]
    other = next(question for question in questions if question["value"] == "Other_specify")
    answered = client.post(f"{run}/answers", json={"answers": [{"question": other["id"], "target": ""}]}).json()
    assert answered["questions"] == len(questions) - 1

    why = client.get(f"{run}/explain", params={"column": "tumor_grade", "row": 1}).json()
    assert (why["sources"][0]["value"], why["result"]) == ("FIGO grade 1", "G1")

    table, spec = (client.get(f"{run}/export", params={"format": format}) for format in ("csv", "spec"))
    assert table.text.splitlines()[1].startswith("United States,G1,")
    assert (
        client.post("/v1/apply", files={"spec": ("spec.json", spec.content), "files": source}).content == table.content
    )


def test_a_stored_dataset_can_be_run_and_paged(client):
    added = client.post("/v1/datasets", files={"file": ("x.csv", COHORT["text"])}, data={"project": "stored"}).json()
    view = client.post("/v1/runs", json={"datasets": [added["dataset"]["id"]], "project": "stored"}).json()
    assert client.get(f"/v1/runs/{view['run']}/rows", params={"offset": 1}).json()["rows"][0][0] == "female"
    assert client.get(f"/v1/runs/{view['run']}/cells", params={"offset": 1}).json()["rows"][0][0]["text"] == "female"


@pytest.mark.parametrize(
    ("method", "path", "options", "status", "message"),
    [
        ("GET", "/v1/runs/run-none", {}, 404, "no run 'run-none'"),
        ("GET", "/v1/runs/%00", {}, 422, "NUL"),
        ("GET", "/v1/runs/{run}/explain?column=rase&row=1", {}, 422, "Nearest: 'race'"),
        ("GET", "/v1/runs/{run}/explain?column=race&row=x", {}, 422, "row: Input should be a valid integer"),
        ("GET", "/v1/runs/{run}/export?format=pdf", {}, 422, "no format 'pdf'"),
        ("POST", "/v1/runs", {"content": b"{"}, 422, "not JSON"),
        ("POST", "/v1/runs", {"json": []}, 422, "JSON object"),
        ("POST", "/v1/runs", {"json": {}}, 422, "at least one file"),
        ("POST", "/v1/runs", {"json": {"files": [COHORT], "target": "gcd"}}, 404, "Nearest: 'gdc'"),
        ("POST", "/v1/runs", {"files": {"files": ("ragged.csv", "a,b\n1,2\n1,2,3\n1,2\n")}}, 422, "ragged.csv"),
        ("POST", "/v1/preview", {"files": {"file": ("empty.csv", "")}}, 422, "empty.csv"),
        (
            "POST",
            "/v1/runs/{run}/answers",
            {"json": {"answers": [{"kind": "column", "column": "gender", "target": "gendr"}]}},
            422,
            "'gender'",
        ),
    ],
)
def test_bad_input_is_a_4xx_with_its_cause(client, run, method, path, options, status, message):
    response = client.request(method, path.format(run=run), **options)
    assert (response.status_code, message in response.json()["detail"]) == (status, True), response.text


def test_no_caller_can_name_a_path(client, tmp_path):
    secret = tmp_path / "secret.csv"
    secret.write_text("word\nswordfish\n")
    attempts = [
        client.post("/v1/preview", json={"file": {"name": str(secret)}}),
        client.post("/v1/preview", json={"file": {"name": "x.csv", "_path": str(secret)}}),
        client.post("/v1/runs", json={"files": [COHORT], "target": str(secret)}),
    ]
    assert [(response.is_client_error, "swordfish" in response.text) for response in attempts] == [(True, False)] * 3


def test_other_sites_are_refused(client, run):
    before = client.get("/v1/projects").json()
    assert client.get("/v1/runs", headers={"Host": "rebound.example"}).status_code == 400
    assert client.post(f"/v1/runs/{run}/resume", headers={"Origin": "https://other.example"}).status_code == 403
    assert client.get(f"/v1/runs/{run}/export?format=csv", headers={"Sec-Fetch-Site": "cross-site"}).status_code == 403
    assert client.get("/v1/projects").json() == before


def test_the_reference_has_every_route_and_loads_nothing_from_outside(client):
    assert client.get("/health").json()["status"] == "ok"
    document = client.get("/openapi.json")
    described = {route["operationId"] for methods in document.json()["paths"].values() for route in methods.values()}
    assert described >= {name for name, operation in all_operations().items() if operation.route}
    named = set(re.findall(r'#/components/schemas/([^"]+)"', document.text))
    assert named <= set(document.json()["components"]["schemas"])
    page = client.get("/docs")
    assert not re.search(r"(src|href)=\"(https?:)?//", page.text)
    assert "default-src 'none'" in page.headers["content-security-policy"]


def test_a_port_in_use_is_named(client, harmolog):
    assert f"port {client.base_url.port}" in harmolog.refusal("serve", "--port", client.base_url.port)
