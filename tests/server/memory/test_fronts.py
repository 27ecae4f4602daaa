"""The paper's table: one answer, reused on a retyped copy, then taken back."""

import pytest

from tests.paper_case import ANSWERS, COLUMNS
from tests.server.web_server import http_client, served
from tests.shared_data import shared

SEROUS = 'value,Histologic_type,Serous,"Serous cystadenocarcinoma, NOS"\n'


@pytest.fixture
def copy():
    header, _, rows = shared("cptac/dou-paper.csv").read_text().upper().partition("\n")
    return header.replace("-", ".").replace("_", " ") + "\n" + rows


def serous(view):
    (found,) = [d for d in view["decisions"] if (d["value"] or "").lower() == "serous"]
    return found


def check_reuse_and_retraction(first, second, retraction, third):
    assert (serous(second)["by"], serous(second)["target"]) == ("precedent", serous(first)["target"])
    columns = {d["target"] for d in second["decisions"] if d["kind"] == "column" and d["by"] == "precedent"}
    assert columns == set(COLUMNS.values())
    assert retraction["decisions"] == [serous(first)["id"], serous(second)["id"]]
    assert [output["cells"] for output in retraction["outputs"] if output["run"] == second["run"]] == [14]
    assert serous(third)["status"] == "open"


def test_from_the_command_line(harmolog, tmp_path, copy):
    (tmp_path / "answers.csv").write_text(ANSWERS + SEROUS)
    (tmp_path / "copy.csv").write_text(copy)
    first = harmolog.json("run", shared("cptac/dou-paper.csv"), "--target", "gdc", "--answers", "answers.csv", status=3)
    second = harmolog.json("run", "copy.csv", "--target", "gdc", status=3)
    assert "dataset dou-paper" in harmolog("memory", "list", "--search", "SEROUS").stdout
    retraction = harmolog.json("retract", serous(first)["id"], "--why", "The pathologist disagrees.")
    check_reuse_and_retraction(first, second, retraction, harmolog.json("run", "copy.csv", "--target", "gdc", status=3))


def test_over_rest(door, copy):
    with served(door) as address, http_client(f"{address}/v1") as http:

        def run(name, cells, **more):
            return http.post("runs", files={"files": (name, cells), **more}).raise_for_status().json()

        first = run("dou.csv", shared("cptac/dou-paper.csv").read_bytes(), answers_file=("a.csv", ANSWERS + SEROUS))
        second = run("copy.csv", copy)
        assert http.get("memory", params={"search": "serous"}).json()["entries"][0]["uses"] == 1
        exported = http.get("memory/sssom").content
        imported = http.post("memory/sssom", files={"file": ("m.sssom.tsv", exported)}, data={"project": "other"})
        assert imported.json()["precedents"] == len(COLUMNS) + 1
        retraction = http.post(f"decisions/{serous(first)['id']}/retraction", json={"why": "Wrong."}).json()
        check_reuse_and_retraction(first, second, retraction, run("copy.csv", copy))
