"""Every operation, tried with no login, with each role, and as a member of another project."""

import re
from dataclasses import replace

import httpx
import pytest

from harmolog.lineage.graph.batch import Agent
from harmolog.server.door.door import Door
from harmolog.server.door.files import Download, File
from harmolog.server.door.operation import Role
from harmolog.server.errors import REFUSALS, Forbidden, NotLoggedIn
from harmolog.server.llm.client import Budget
from harmolog.server.llm.settings import configured_model
from harmolog.server.operations.catalog import all_operations
from harmolog.server.operations.chat.conversation import Focus, Said
from harmolog.server.settings import Settings
from tests.scripted_model import scripted_model
from tests.server.curator import Curator, decision
from tests.server.web_server import served

PASSWORD = "correct horse battery"
PEOPLE = {"viewer": Role.VIEWER, "curator": Role.CURATOR, "admin": Role.ADMIN}
OPERATIONS = sorted(set(all_operations()) - {"log_in"})
NO_DATABASE = {"preview", "apply", "verify_bundle", "verify_report", "explain_bundle", "diff_bundles", "show_key"}
OPINIONS = {"decide", "suggest"}
FILE = File(name="plain.csv", text="race\nWhite\n")
# Fields that are optional, but say which project an operation is about.
PLACES = ("project", "run", "decision")


@pytest.fixture(scope="module")
def root(postgres, tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    with postgres.migrated_database() as url, Door(Settings(home=home, user="root", database_url=url)) as door:
        root = Curator(door, "root")
        root.do("add_user", name="root", password=PASSWORD, admin=True)
        for project in ("study", "other"):
            root.do("add_project", project=project)
        for name, project, role in [*((name, "study", name) for name in PEOPLE), ("outsider", "other", "admin")]:
            root.do("add_user", name=name, password=PASSWORD)
            root.do("set_member", project=project, account=name, role=role)
        yield root


@pytest.fixture(scope="module")
def model():
    with pytest.MonkeyPatch.context() as patch, scripted_model(patch):
        settings = configured_model()
        patch.undo()
        yield settings


@pytest.fixture(scope="module")
def fields(root, model, tmp_path_factory):
    """A value for every required field, all of them about the project `study`."""
    answers = "column,race,,race\nvalue,race,SECRET one,other\n"
    view = root.run({"SECRET": "race\nSECRET one\nSECRET two\n"}, answers, project="study")
    answered = decision(view, "value", "race", "SECRET one").id
    chat = root.do("chat", message="What is open?", run=view.run)
    return {
        **{"said": Said(chat.reply, Focus(run=view.run)), "about": (), "evidence": ()},
        **{"project": "study", "run": view.run, "after": view.run, "decision": answered, "node": answered},
        **{"job": root.do("resume_in_background", run=view.run).job, "dataset": view.datasets[0].id},
        **{"column": "race", "columns": ["race"], "row": 1, "target": "other", "format": "csv", "standard": "gdc"},
        **{"answers": [{"question": answered, "target": "other"}], "time": view.time.isoformat(), "library": "shelf"},
        **{"decisions": [answered], "conversation": chat.conversation, "value": "SECRET one", "receipt": "latest"},
        **dict.fromkeys(("password", "old", "new", "secret"), "not the password"),
        **dict.fromkeys(("name", "label", "token", "why", "reason", "confirm", "text", "message", "statement"), "x"),
        **{
            "account": "viewer",
            "role": "viewer",
            "budget": Budget(calls=10**6),
            "model": model,
            "second_review": False,
        },
        "uploads": ["upload-0"],
        **{"file": FILE, "files": [FILE], "spec": FILE, "path": tmp_path_factory.mktemp("backup") / "backup.zip"},
        **{"query": "SELECT * FROM decisions", "question": "Which runs are there?", "code": "def f(x):\n    return x"},
    }


def attempt(person, name, fields, *, optional=PLACES):
    """What the person gets to see, and the error if there is one."""
    known = all_operations()[name].request.model_fields
    given = {field: fields[field] for field in known if known[field].is_required() or field in optional}
    if name == "export_prov":
        given = {"run": fields["run"], "column": "race"} if "run" in optional else {"project": "study"}
    if name in OPINIONS:
        person = person.named(person.caller.actor.name)
        person.caller = replace(person.caller, software=Agent("model", "any"))
    try:
        result = person.do(name, **given)
    except REFUSALS as error:
        return str(error), error
    return (repr(result.content) if isinstance(result, Download) else result.model_dump_json()), None


def head_of_study(root):
    return next(project for project in root.do("list_projects").projects if project.name == "study")


def test_with_no_login_every_route_is_refused(root):
    with served(root.door) as address, httpx.Client(base_url=address, trust_env=False, timeout=120) as client:
        paths = client.get("/openapi.json").json()["paths"]
        routes = [(method, re.sub(r"{\w+}", "x", path)) for path in paths for method in paths[path]]
        let_in = {path for method, path in routes if client.request(method, path).status_code != 401}
    assert len(routes) > 50
    assert let_in == {"/health", "/ready", "/v1/login"}


@pytest.mark.parametrize("name", sorted(set(OPERATIONS) - NO_DATABASE))
def test_someone_with_no_account_is_refused(root, fields, name):
    assert isinstance(attempt(root.named("stranger"), name, fields)[1], NotLoggedIn)


@pytest.mark.parametrize("name", OPERATIONS)
def test_a_member_of_another_project_sees_and_changes_nothing(root, fields, name):
    before = head_of_study(root)
    for optional in (PLACES, ("run",), ("decision",), ()):
        seen, error = attempt(root.named("outsider"), name, fields, optional=optional)
        assert "SECRET" not in seen
        assert error or fields["run"] not in seen
    assert head_of_study(root) == before


@pytest.mark.parametrize("name", OPERATIONS)
def test_each_role_may_do_what_it_needs_and_no_more(root, fields, name):
    needed = all_operations()[name].role
    # The first who may do it would change what the others find, so only the refusals and that one are tried.
    for person, role in PEOPLE.items():
        seen, error = attempt(root.named(person), name, fields)
        wrong_password = name == "change_password" and "old password" in seen
        assert (isinstance(error, Forbidden) and not wrong_password) == (role < needed), (person, seen)
        if role >= needed:
            break


def test_the_roles_are_the_documented_ones():
    def needing(role):
        return {name for name, operation in all_operations().items() if operation.role is role}

    assert needing(Role.ANYONE) == {"log_in"}
    assert {"show_run", "explain", "export", "report", "sql", "verify"} <= needing(Role.VIEWER)
    assert {"run", "answer", "retract", "import_memory", "decide"} <= needing(Role.CURATOR)
    assert {"erase", "publish", "subscribe", "set_member"} <= needing(Role.ADMIN)
    assert {"add_user", "change_user", "add_standard", "backup", "rebuild"} <= needing(Role.SERVER_ADMIN)
