import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from tests.command_tree import all_commands
from tests.gdc_validator import Dictionary, read_folder
from tests.shared_data import ROOT, shared

README = ROOT / "README.md"
PAGES = [README, ROOT / "CHANGELOG.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").rglob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(page, *languages):
    return re.findall(rf"^```(?:{'|'.join(languages)})\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


def source():
    return "".join(p.read_text() for part in ("primitives", "lineage", "server") for p in (ROOT / part).rglob("*.py"))


def shown_commands(page):
    lines = "".join(blocks(page, "sh", "console")).replace("\\\n", " ").splitlines()
    inline = re.findall(r"`(harmolog [^`]+)`", page.read_text().replace("\n", " "))
    return [line.removeprefix("$ ") for line in [*lines, *inline] if re.match(r"(\$ )?harmolog [a-z]", line)]


def test_every_command_and_setting_is_documented():
    page = (ROOT / "docs/reference/commands.md").read_text()
    names = {*all_commands(), *re.findall(r"HARMOLOG_[A-Z_]+", source())}
    assert sorted(name for name in names if f"`{name}`" not in page) == []


def test_every_option_is_documented():
    shown = set(re.findall(r"(?<![\w-])--?[a-z][a-z-]*", (ROOT / "docs/reference/commands.md").read_text()))
    options = {flag for command in all_commands().values() for p in command.params for flag in p.opts if flag[0] == "-"}
    assert sorted(options - shown) == []


def test_the_pages_that_messages_name_exist():
    assert [page for page in re.findall(r"docs/[\w/-]+\.md", source()) if not (ROOT / page).exists()] == []


@each_page
def test_the_commands_that_a_page_shows_exist_with_their_flags(page):
    commands = all_commands()
    for line in shown_commands(page):
        words = shlex.split(line.partition(" # ")[0].split(" '")[0].split(' "')[0])[1:]
        command = commands.get(" ".join(words[:2])) or commands.get(words[0])
        assert command or any(name.startswith(f"{words[0]} ") for name in commands), line
        flags = {flag for p in (command.params if command else ()) for flag in (*p.opts, *p.secondary_opts)}
        assert {word for word in words if re.fullmatch(r"--?[a-z][a-z-]*", word)} <= flags | {"--help"}, line


@each_page
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\((?!https?:)([^)]+)\)", page.read_text()):
        path, _, anchor = target.partition("#")
        linked = page.parent / path if path else page
        assert linked.exists(), target
        headings = re.findall(r"^#+ (.*)", linked.read_text(), re.MULTILINE) if anchor else []
        assert not anchor or anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings], target


def test_the_readme_lists_every_page():
    readme = README.read_text()
    assert [page.name for page in PAGES[1:] if f"({page.relative_to(ROOT)})" not in readme] == []


def in_a_shell(harmolog, script):
    """Stops at any exit status but 0 and, from Harmolog, 3."""
    (harmolog.folder / "examples").symlink_to(ROOT / "examples")
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    script = f'harmolog() {{ command harmolog "$@" || [ $? -eq 3 ]; }}\n{script}'
    options = {"cwd": harmolog.folder, "env": harmolog.environment | {"PATH": path}, "stdin": subprocess.DEVNULL}
    done = subprocess.run(["sh", "-ec", script], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_the_tutorial_works_as_written(harmolog, curator):
    in_a_shell(harmolog, "".join(blocks(ROOT / "docs/tutorial.md", "sh")))
    assert [run.status for run in curator.do("list_runs").runs] == ["done"] * 3
    assert len(read_folder(harmolog.folder / "submission")) == 5
    assert Dictionary(shared("gdc-dictionary")).faults(harmolog.folder / "submission") == []


def test_the_readme_shows_real_output(harmolog):
    def plain(text):
        return re.sub(r"\b[a-z]+-[0-9a-z]{14}\b|\d[\d:. -]*\d|\s+", "", text)

    (shown,) = blocks(README, "console")
    script = "\n".join(line[2:] for line in shown.splitlines() if line.startswith("$ "))
    printed = plain(in_a_shell(harmolog, script))
    parts = [part for line in shown.splitlines() if not line.startswith("$ ") for part in line.split("…")]
    assert [part for part in parts if plain(part) not in printed] == []
