import threading

import pytest
from sqlalchemy import text
from sqlalchemy.exc import DBAPIError

from harmolog.lineage.errors import Conflict, DatabaseUnavailable
from harmolog.lineage.graph.batch import Actor, Agent
from harmolog.primitives.errors import InputError
from harmolog.server.door.access import enter_project
from harmolog.server.door.caller import Caller
from harmolog.server.door.operation import Effect, Request, Result, Role, operation
from harmolog.server.errors import Forbidden
from harmolog.server.operations.catalog import all_operations
from tests.server.curator import decision

COHORT = "sex,race,age\nM,White,71\nF,Martian,60\n"
ANSWERS = "column,sex,,gender\ncolumn,race,,race\ncolumn,age,,age_at_diagnosis\n"


def nodes(door, type):
    query = "SELECT attributes, body, actor, actor_known, run_id FROM node LEFT JOIN payload ON node_id = id"
    with door.engine.connect() as connection:
        return connection.execute(text(f"{query} WHERE type = :type ORDER BY time, seq"), {"type": type}).all()


@pytest.mark.parametrize("effect", Effect)
def test_postgres_lets_no_operation_write_past_the_record(curator, effect):
    curator.run(COHORT)

    @operation(effect, role=Role.CURATOR)
    def sneak(work, request: Request) -> Result:
        work.connection.execute(text("UPDATE decision SET target = 'male'"))
        return Result()

    with pytest.raises(DBAPIError, match="read-only transaction"):
        curator.door.perform(sneak, Request(), curator.caller)


@pytest.mark.parametrize("effect", [Effect.READS, Effect.LEADS])
def test_an_operation_that_is_not_recorded_can_append_nothing(curator, effect):
    @operation(effect, role=Role.CURATOR)
    def sneak(work, request: Request) -> Result:
        enter_project(work, "quiet", create=True)
        work.commit()
        return Result()

    with pytest.raises(RuntimeError, match="not recorded"):
        curator.door.perform(sneak, Request(), curator.caller)
    assert nodes(curator.door, "project") == []


def test_every_decision_comes_from_a_recorded_operation(curator):
    view = curator.run(COHORT, ANSWERS)
    view = curator.answer(view, "value,race,Martian,other\n")
    curator.do("retract", decision=decision(view, "value", "race", "Martian").id, why="A joke")
    with curator.door.engine.connect() as connection:
        makers = connection.execute(
            text(
                "SELECT maker.attributes ->> 'name' FROM decision "
                "LEFT JOIN link ON link.subject = decision.id AND relation = 'wasGeneratedBy' "
                "LEFT JOIN node maker ON maker.id = link.object AND maker.type = 'operation'"
            )
        )
        assert set(makers.scalars()) == {"start_run", "match_values", "record_answers", "retract"}


def test_the_agents_actions_are_recorded_on_the_persons_behalf(curator):
    view = curator.run(COHORT)
    curator.export(view)
    operations = nodes(curator.door, "operation")
    names = [row.attributes["name"] for row in operations]
    assert names == ["start_run", "profile", "match_schema", "match_values", "materialize", "export"]
    assert {(row.actor, row.actor_known, row.run_id) for row in operations} == {("ada", "self-asserted", view.run)}
    assert [row.attributes["name"] for row in nodes(curator.door, "planner")] == ["rule planner"]


def test_a_call_is_recorded_with_parameters_version_result_and_duration(curator):
    curator.run(COHORT, ANSWERS, method="rapidfuzz")
    calls = [row.attributes for row in nodes(curator.door, "call") if row.attributes["name"] == "match_values"]
    call = next(call for call in calls if call["parameters"]["column"] == "race")
    assert call["parameters"]["attribute"] == "race"
    assert call["version"].startswith("rapidfuzz ")
    assert call["seconds"] > 0
    results = [row.body for row in nodes(curator.door, "result") if row.attributes["name"] == "match_values"]
    assert {"White", "Martian"} in [{match["source"] for match in body["matches"]} for body in results]


def test_reads_are_not_recorded(curator):
    view = curator.run(COHORT, ANSWERS)
    before = curator.do("list_projects")
    curator.show(view)
    curator.explain(view, "gender", row=1)
    curator.do("list_questions", run=view.run)
    assert curator.do("list_projects") == before


def test_a_refusal_is_recorded_and_none_of_its_effects(curator):
    with pytest.raises(InputError):
        curator.run(COHORT, "column,sex,,gendr\n")
    (failure,) = nodes(curator.door, "operation")
    assert failure.attributes["status"] == "refused"
    assert "gendr" in failure.body["message"]
    assert "read_table" in [call["name"] for call in failure.body["calls"]]
    assert [nodes(curator.door, type) for type in ("dataset", "run", "decision")] == [[], [], []]


def test_cells_stay_out_of_what_cannot_be_erased(curator):
    view = curator.run("race\nMARKER one\n", "column,race,,race\n")
    curator.answer(view, "kind,column,value,target,reason\nvalue,race,MARKER one,other,MARKER two\n")
    with curator.door.engine.connect() as connection:
        assert connection.scalar(text("SELECT count(*) FROM node WHERE node::text ILIKE '%marker%'")) == 0
        assert connection.scalar(text("SELECT count(*) FROM payload WHERE body::text LIKE '%MARKER%'")) > 0


def test_a_conflict_is_tried_again_but_not_for_ever(curator):
    attempts = []

    @operation(Effect.WRITES, role=Role.CURATOR)
    def contested(work, request: Request) -> Result:
        attempts.append(work)
        raise Conflict("It moved.")

    with pytest.raises(DatabaseUnavailable, match=r"It moved\..*try again"):
        curator.door.perform(contested, Request(), curator.caller)
    assert len(attempts) > 1
    assert len(nodes(curator.door, "operation")) == 1


def test_a_model_is_given_no_result_that_holds_rows(curator):
    view = curator.run(COHORT, ANSWERS)
    model = Caller(Actor("ada"), "test", Agent("model", "any"))
    rows = all_operations()["list_cells"]
    with pytest.raises(Forbidden, match="rows"):
        curator.door.perform(rows, rows.request(run=view.run), model)


def test_curators_who_answer_at_once_lose_nothing(curator):
    values = [f"planet {letter}" for letter in "abcdef"]
    view = curator.run("race\n" + "\n".join(values), "column,race,,race\n")
    threads = [
        threading.Thread(target=curator.named(value).answer, args=(view, f"value,race,{value},other\n"))
        for value in values
    ]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    view = curator.show(view)
    assert [decision(view, "value", "race", value).author for value in values] == values
    assert (view.status, curator.output(view)) == ("done", {"race": ["other"] * 6})


def test_first_runs_that_start_at_once_share_one_project_and_standard(curator):
    threads = [threading.Thread(target=curator.run, args=(COHORT,)) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert sorted(dataset.version for dataset in curator.do("list_datasets").datasets) == [1, 2, 3, 4]
    assert (len(nodes(curator.door, "standard")), len(nodes(curator.door, "project"))) == (1, 2)
