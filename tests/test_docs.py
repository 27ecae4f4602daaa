import re
import shlex
import subprocess
from typing import get_args

import pytest
from typer.testing import CliRunner

from harmolog.lineage.graph.vocabulary import KINDS as NODE_TYPES
from harmolog.primitives.engine.steps.registry import AnyStep
from harmolog.server.audit.exports.format import all_formats
from harmolog.server.fronts.cli.main import app
from harmolog.server.runs.kinds.registry import KINDS
from tests.command_tree import all_commands
from tests.gdc_validator import Dictionary, read_folder
from tests.shared_data import ROOT, shared

README = ROOT / "README.md"
PAGES = [README, ROOT / "CHANGELOG.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").rglob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(page, *languages):
    return re.findall(rf"^```(?:{'|'.join(languages)})\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


@pytest.fixture(scope="module")
def source():
    return "".join(p.read_text() for part in ("primitives", "lineage", "server") for p in (ROOT / part).rglob("*.py"))


@pytest.fixture(scope="module")
def commands():
    return all_commands()


def shown_commands(page):
    lines = "".join(blocks(page, "sh", "console")).replace("\\\n", " ").splitlines()
    inline = re.findall(r"`(harmolog [^`]+)`", page.read_text().replace("\n", " "))
    return [line.removeprefix("$ ") for line in [*lines, *inline] if re.match(r"(\$ )?harmolog [a-z]", line)]


def unnamed(names, pages):
    text = "".join(page.read_text() for page in (ROOT / "docs").glob(pages))
    return sorted(name for name in names if not re.search(rf"`{name}[`,]", text))


def test_every_command_setting_and_format_is_documented(commands, source):
    formats = set(all_formats()) - {"questions-xlsx"}
    assert unnamed({*commands, *re.findall(r"HARMOLOG_[A-Z_]+", source), *formats}, "reference/commands.md") == []


def test_every_option_is_documented(commands):
    shown = set(re.findall(r"(?<![\w-])--?[a-z][a-z-]*", (ROOT / "docs/reference/commands.md").read_text()))
    options = {flag for command in commands.values() for p in command.params for flag in p.opts if flag[0] == "-"}
    assert sorted(options - shown) == []


def test_every_kind_step_and_type_of_node_is_documented():
    assert unnamed(KINDS, "how-to/*.md") == []
    steps = [step.model_fields["step"].default for step in get_args(get_args(AnyStep)[0])]
    assert unnamed(steps, "reference/spec.md") == []
    table = (ROOT / "docs/reference/record.md").read_text().partition("| In PROV |")[2].partition("\n\n")[0]
    assert sorted(set(NODE_TYPES) - set(re.findall(r"\w+", table))) == []


def test_the_pages_that_messages_name_exist(source):
    assert [page for page in re.findall(r"docs/[\w/-]+\.md", source) if not (ROOT / page).exists()] == []


@each_page
def test_the_commands_that_a_page_shows_exist_with_their_flags(page, commands):
    for line in shown_commands(page):
        words = shlex.split(line.partition(" # ")[0].split(" '")[0].split(' "')[0])[1:]
        command = commands.get(" ".join(words[:2])) or commands.get(words[0])
        assert command or any(name.startswith(f"{words[0]} ") for name in commands), line
        flags = {flag for p in (command.params if command else ()) for flag in (*p.opts, *p.secondary_opts)}
        assert {word for word in words if re.fullmatch(r"--?[a-z][a-z-]*", word)} <= flags | {"--help"}, line


@each_page
def test_links_and_paths_lead_somewhere(page):
    paths = re.findall(r"`((?:server|primitives|lineage|scripts|tests|docs)/[a-z_/.-]+)`", page.read_text())
    assert [path for path in paths if not (ROOT / path).exists()] == []
    for target in re.findall(r"\]\((?!https?:)([^)]+)\)", page.read_text()):
        path, _, anchor = target.partition("#")
        linked = page.parent / path if path else page
        assert linked.exists(), target
        headings = re.findall(r"^#+ (.*)", linked.read_text(), re.MULTILINE) if anchor else []
        assert not anchor or anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings], target


def test_the_readme_lists_every_page():
    readme = README.read_text()
    assert [page.name for page in PAGES[1:] if f"({page.relative_to(ROOT)})" not in readme] == []


@pytest.fixture
def typed(database_url, tmp_path, monkeypatch):
    """Runs a line of shell. Harmolog's commands run in this process, since starting one is most of their time."""
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)
    settings = {"HARMOLOG_DATABASE_URL": database_url, "HARMOLOG_HOME": str(tmp_path), "HARMOLOG_USER": "ada"}

    def run(line):
        if not line.startswith("harmolog "):
            return subprocess.run(line, shell=True, check=True)
        done = CliRunner().invoke(app, shlex.split(line)[1:], env=settings, catch_exceptions=False)
        assert done.exit_code in (0, 3), done.output
        return done

    return run


def test_the_tutorial_works_as_written(typed, curator, tmp_path):
    for line in "".join(blocks(ROOT / "docs/tutorial.md", "sh")).splitlines():
        typed(line)
    assert [run.status for run in curator.do("list_runs").runs] == ["done"] * 2
    assert curator.do("verify").ok
    assert len(read_folder(tmp_path / "submission")) == 5
    assert Dictionary(shared("gdc-dictionary")).faults(tmp_path / "submission") == []


def test_the_readme_shows_real_output(typed):
    def plain(text):
        return re.sub(r"\b[a-z]+-[0-9a-z]{14}\b|\d[\d:. -]*\d|\s+", "", text)

    (shown,) = blocks(README, "console")
    printed = plain("".join(typed(line[2:]).stdout for line in shown.splitlines() if line.startswith("$ ")))
    parts = [part for line in shown.splitlines() if not line.startswith("$ ") for part in line.split("…")]
    assert [part for part in parts if plain(part) not in printed] == []
