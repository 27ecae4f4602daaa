from datetime import UTC, datetime

import pytest

from harmolog.primitives.errors import InputError
from tests.server.stories import (
    ADENOCARCINOMA,
    CARCINOMA,
    COHORT,
    COLUMNS,
    answered_and_reused,
    fed_from,
    say_serous,
    serous,
    start,
)


def now():
    return datetime.now(UTC).isoformat()


def test_impact_follows_reuses_and_outputs_that_fed_later_runs(curator):
    first, second = answered_and_reused(curator)
    later = fed_from(curator, second)
    found = curator.do("impact", decision=serous(first).id)
    assert [d.id for d in found.decisions] == [serous(first).id, serous(second).id]
    assert [(o.run, o.cells) for o in found.outputs] == [(first.run, 2), (second.run, 3), (later.run, None)]
    assert (found.runs, found.cells, found.outputs[2].through) == (3, 5, later.datasets[0].id)
    page = curator.do("impact", decision=serous(first).id, limit=1, offset=1)
    assert (page.total_outputs, page.outputs, page.decisions) == (3, found.outputs[1:2], found.decisions[1:])
    for name in ("cohort", "cohort@1", first.datasets[0].id):
        outputs = curator.do("impact", dataset=name).outputs
        assert [o.run for o in outputs if o.latest] == [first.run, second.run, later.run]


def test_a_person_is_counted_once_for_each_cell(curator):
    view = say_serous(curator.named("bob"), start(curator))
    assert curator.do("impact", person="bob").cells == 2
    corrected = say_serous(curator, view, ADENOCARCINOMA)
    assert curator.do("impact", person="ada").cells == 11
    assert [(o.output, o.latest) for o in curator.do("impact", person="bob").outputs] == [(view.output.id, False)]
    assert corrected.output.rows * len(corrected.output.columns) == 12
    for fields, message in [
        ({"person": "bop"}, "Nearest: 'bob'"),
        ({}, "one thing"),
        ({"dataset": "cohrt"}, "'cohort'"),
    ]:
        with pytest.raises(InputError, match=message):
            curator.do("impact", **fields)


def test_a_source_cell_is_followed_past_a_filter_and_into_a_later_run(curator):
    view = start(curator, answers="filter,id,P-001,drop\n" + COLUMNS)
    later = fed_from(curator, view)
    found = curator.do("cell_impact", dataset="cohort", row=3, column="GRADE")
    assert found.value == "FIGO grade 2"
    assert [(c.run, c.row, c.value) for c in found.cells] == [(view.run, 2, "G2"), (later.run, 2, "G2")]
    dropped = curator.do("cell_impact", dataset="cohort", row=1, column="id")
    assert (dropped.cells, "filters or joins" in dropped.notes[0]) == ([], True)
    with pytest.raises(InputError, match="1 to 3"):
        curator.do("cell_impact", dataset="cohort", row=0, column="id")


def test_mappings_are_found_across_runs_and_so_are_disagreements(curator):
    first, second = answered_and_reused(curator)
    found = curator.do("list_mappings", value="figo grade 1", target="G1")
    assert [d.run for d in found.mappings] == [first.run, second.run]
    assert curator.do("list_mappings", conflicts=True).total == 0
    start(curator, COHORT.upper(), COLUMNS + f'value,histology,Serous,"{ADENOCARCINOMA}"\n', "third", reuse=False)
    disputed = curator.do("list_mappings", conflicts=True).mappings
    assert [(d.dataset, d.target) for d in disputed] == [
        ("third", ADENOCARCINOMA),
        ("cohort", CARCINOMA),
        ("second", CARCINOMA),
    ]
    assert "'Serous'" in curator.do("list_mappings", value="Serus").notes[0]


def test_history_and_the_state_at_a_time(curator):
    asked, after_asking = start(curator), now()
    answered, after_answering = say_serous(curator, asked), now()
    corrected, after_correcting = say_serous(curator.named("bob"), answered, ADENOCARCINOMA), now()
    # The first answer now ends twice: revised above, and retracted here.
    curator.do("retract", decision=serous(answered).id, why="Never meant")
    words = [serous(view).id for view in (asked, answered, corrected)]
    for id in words:
        *steps, retraction = curator.do("decision_history", decision=id).steps
        assert ([step.id for step in steps], retraction.type) == (words, "retraction")
    for view, time in ((asked, after_asking), (answered, after_answering), (corrected, after_correcting)):
        then = curator.do("run_as_of", run=view.run, time=time)
        assert {d.id for d in then.decisions} == {d.id for d in view.decisions}
        assert (then.output, then.questions) == (view.output, view.questions)
    events = [step.type for step in curator.do("run_history", run=asked.run).steps]
    assert events == ["run", *["decision"] * 5, "output", "decision", "output", "decision", "output", "retraction"]
    assert curator.do("run_as_of", run=asked.run, time=datetime.now().astimezone().date().isoformat()).total
    for time, message in (("2001-01-01", "had not started"), ("yesterday", "is not a time")):
        with pytest.raises(InputError, match=message):
            curator.do("run_as_of", run=asked.run, time=time)


def test_a_diff_of_two_outputs_pairs_rows_by_their_source(curator):
    view = say_serous(curator, start(curator))
    curator.answer(view, f'filter,id,P-001,drop\nvalue,histology,Serous,"{ADENOCARCINOMA}"\ncolumn,age,,\n')
    diff = curator.do("diff", after=view.run)
    assert (diff.aligned_by, diff.rows_removed, diff.columns_removed) == ("source rows", 1, ["age_at_diagnosis"])
    assert [tuple(cell.model_dump(exclude={"table"}).values()) for cell in diff.cells] == [
        (1, 2, "primary_diagnosis", CARCINOMA, ADENOCARCINOMA)
    ]
    changes = {(c.before and c.before.target, c.after and c.after.target) for c in diff.decisions}
    assert {(CARCINOMA, ADENOCARCINOMA), (None, "drop"), ("age_at_diagnosis", None)} <= changes
    same = curator.do("diff", before=view.output.id, after=view.output.id)
    assert (same.total_cells, same.total_decisions) == (0, 0)


def test_a_diff_of_two_runs_pairs_rows_by_their_identifier(curator):
    header, *rows = COHORT.replace("71", "72").replace("grade 2", "grade 3").splitlines()
    first, second = start(curator), start(curator, "\n".join([header, "P-009,G1,,", *reversed(rows)]), name="renamed")
    diff = curator.do("diff", before=first.run, after=second.run)
    assert (diff.aligned_by, diff.rows_added, diff.total_decisions) == ("identifier", 1, 2)
    assert [(c.row, c.row_before, c.after) for c in diff.cells] == [(2, 3, "G3"), (4, 1, "26298")]
    assert curator.do("diff", before=first.run, after=second.run, offset=1).cells == diff.cells[1:]
    with pytest.raises(InputError, match="first output"):
        curator.do("diff", after=first.run)
