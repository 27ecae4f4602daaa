import json
import re

import anyio
import pytest
from mcp import Client, StdioServerParameters
from mcp.types import CallToolRequestParams, Implementation

from harmolog.lineage.graph.batch import Agent
from harmolog.server.fronts.mcp import stdio
from harmolog.server.fronts.mcp.folders import Folders
from harmolog.server.fronts.mcp.tools import list_tools
from harmolog.server.privacy.refusals import OpenRefusal
from tests.server.command_line import COMMAND
from tests.server.curator import decision
from tests.shared_data import ROOT

ROWS = [
    (f"MRN-77{n:03}", f"1931-{1 + n % 12:02}-{1 + n % 28:02}", f"Seen with zqx{n} at home on a rainy day", grade, age)
    for n in range(40)
    for grade, age in [(("G1", "G2", "poorly formed")[n % 3], "zqx-odd" if n == 7 else str(30 + n))]
]
TABLE = "patient_id,birth_date,note,grade,age\n" + "".join(",".join(row) + "\n" for row in ROWS)
PLANTED = re.compile("MRN-|1931-|zqx|rainy")


class Conversation:
    def __init__(self, client):
        self.client, self.heard = client, []

    async def __call__(self, tool, /, *, fails=False, **arguments):
        result = await self.client.call_tool(tool, arguments)
        self.heard.append(result.model_dump_json())
        assert fails is None or result.is_error == fails, result
        return json.loads(result.content[0].text)


def converse(harmolog, script, mode="auto"):
    """Runs `script` against the real command, and returns all that the client heard."""
    command = StdioServerParameters(
        command=COMMAND[0], args=[*COMMAND[1:], "mcp"], env=harmolog.environment, cwd=harmolog.folder
    )

    async def talk():
        async with Client(command, client_info=Implementation(name="desk agent", version="3"), mode=mode) as client:
            assert {tool.name for tool in (await client.list_tools()).tools} == {tool.name for tool in list_tools()}
            await script(conversation := Conversation(client))
        return "".join(conversation.heard)

    return anyio.run(talk)


def test_a_client_harmonizes_a_local_file_on_the_record(harmolog, curator, tmp_path):
    (tmp_path / "cohort.csv").write_text(TABLE)

    async def script(call):
        assert (await call("load_file", path="cohort.csv"))["rows"] == 40
        run = (await call("run", datasets=["cohort"], columns=["grade"], method="lexical"))["run"]
        [column] = (await call("list_decisions", run=run, kind="column"))["decisions"]
        await call("decide", decision=column["id"], target="tumor_grade", reason="These are grades.")
        await call("resume", run=run)
        [question] = (await call("list_decisions", run=run, status="open"))["decisions"]
        assert (
            "banana"
            in (await call("decide", decision=question["id"], target="banana", reason="A guess.", fails=True))["error"]
        )
        await call("decide", decision=question["id"], target="G3", reason="Poorly differentiated.")
        assert "Resume it" in (await call("save_output", run=run, path="out.csv", fails=True))["error"]
        await call("resume", run=run)
        for path in ("out.csv", "out.csv", "spec.json"):
            assert (await call("save_output", run=run, path=path))["status"] == "done"
        assert "exists" in (await call("save_output", run=run, path="cohort.csv", fails=True))["error"]
        await call("answer", run=run, fails=True)

    converse(harmolog, script)
    view = curator.do("show_run", run="latest")
    assert (tmp_path / "out.csv").read_text().split()[:4] == ["tumor_grade", "G1", "G2", "G3"]
    assert json.loads((tmp_path / "spec.json").read_text())["format"] == "harmolog-spec"
    decided = decision(view, "value", "grade", "poorly formed")
    assert (decided.by, decided.author) == ("llm", "desk agent")
    assert "save_export" in curator.export(view, "prov-json").decode()
    assert (
        decision(curator.answer(view, "value,grade,poorly formed,G3"), "value", "grade", "poorly formed").by == "user"
    )


def test_no_result_or_error_holds_an_identifier_a_date_or_free_text(harmolog, curator, tmp_path):
    (tmp_path / "cohort.csv").write_text(TABLE)
    (tmp_path / "torn.csv").write_text(TABLE + '"MRN-77999,zqx,1931-01-01,a,b,c,d,e\n')
    answers = "column,patient_id,,submitter_id\ncolumn,age,,age_at_index\nunit,age,,years\ncolumn,grade,,tumor_grade\n"
    view = curator.run(TABLE, answers + "filter,patient_id,MRN-77001,drop\n", method="lexical")
    assert decision(view, "value", "age", "zqx-odd").status == "open"

    async def script(call):
        await call("load_file", path="cohort.csv")
        await call("load_file", path="torn.csv", fails=None)
        await call("load_file", path="cohort.csv", header_row=2, fails=True)
        await call("run", datasets=["cohort"], method="lexical")
        for tool in ("list_datasets", "list_runs", "list_standards"):
            await call(tool)
        for found in (await call("list_decisions", run=view.run, limit=100))["decisions"]:
            await call("find_precedents", decision=found["id"], fails=None)
            await call("suggest", decision=found["id"], target="race", reason="A guess.", fails=None)
        for column in ("patient_id", "birth_date", "note", "age"):
            for tool in ("describe_column", "top_matches", "explain"):
                await call(tool, run=view.run, column=column)
            await call("explain", run=view.run, column=column, value="77002", fails=True)
            for code in ("def f(x): return x", "def f(x): raise ValueError(x)"):
                await call("propose_function", run=view.run, columns=[column], name="copy", code=code)
        await call("describe_column", run=view.run, column="grade")
        await call("resume", run=view.run)
        await call("save_output", run=view.run, path="out.csv")

    heard = converse(harmolog, script, mode="legacy")
    assert "poorly formed" in heard
    assert not PLANTED.findall(heard)
    assert "MRN-77002" in (tmp_path / "out.csv").read_text()


def test_a_fault_of_ours_is_told_without_its_message(monkeypatch, capsys):
    cell = ROWS[0][0]
    monkeypatch.setattr(stdio, "use_tool", lambda *_: {}[cell])
    result = stdio._call(None, None, Agent("model", "m"), CallToolRequestParams(name="run"))
    assert result.is_error
    assert "KeyError" in result.content[0].text
    assert not PLANTED.findall(result.content[0].text + capsys.readouterr().err)


def test_paths_keep_to_the_folders_that_are_served(tmp_path):
    for name in ("served/a.csv", "served/.git/b.csv", "served/key.pem", "served-too/c.csv", "second/d.tsv.gz"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "served/link.csv").symlink_to(tmp_path / "served-too/c.csv")
    (tmp_path / "served/loop.csv").symlink_to(tmp_path / "served/loop.csv")
    (tmp_path / "served/out").symlink_to(tmp_path / "served-too")
    folders = Folders([tmp_path / "served", tmp_path / "second"])
    assert [folders.source(name).name for name in ("a.csv", "../second/d.tsv.gz")] == ["a.csv", "d.tsv.gz"]
    for name in (
        "../served-too/c.csv",
        "link.csv",
        "loop.csv",
        ".git/b.csv",
        "key.pem",
        "none.csv",
        "x" * 300 + ".csv",
    ):
        with pytest.raises(OpenRefusal):
            folders.source(name)
    for name in (str(tmp_path / "new.csv"), "out/new.csv", "a.csv", "none/new.csv", ".new.csv", ""):
        with pytest.raises(OpenRefusal):
            folders.destination(name)


def test_a_folder_that_does_not_exist_is_refused_at_the_start(harmolog):
    assert "There is no folder" in harmolog.refusal("mcp", "nowhere")


def test_the_manual_names_every_tool():
    manual = (ROOT / "docs/how-to/models.md").read_text()
    assert [tool.name for tool in list_tools() if f"`{tool.name}`" not in manual] == []
