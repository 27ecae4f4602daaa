import pytest

from harmolog.primitives.errors import InputError
from tests.server.fronts.web.colours import colour_run

STEPS = "filter,paint,red,drop\ntransform,loud,upper(paint),note\nfilter,loud,BLUEY,drop\n"


def listed(curator, view):
    return [(step.column, step.value) for step in curator.do("list_steps", run=view.run).steps]


def ids(curator, view):
    return [step.id for step in curator.do("list_steps", run=view.run).steps]


def test_an_edit_is_previewed_and_then_takes_the_steps_place(curator):
    view = colour_run(curator, answers=STEPS)
    before, first = listed(curator, view), ids(curator, view)[0]
    edit = {"run": view.run, "step": first, "column": "paint", "value": "greeny", "target": "drop"}
    (effect,) = curator.do("preview_step", **edit).tables
    assert (effect.rows_before, effect.rows_after, listed(curator, view)) == (8, 6, before)
    curator.do("change_step", **edit)
    assert listed(curator, view) == [("paint", "greeny"), *before[1:]]
    assert curator.output(curator.do("resume", run=view.run))["note"] == ["REDDISH"] * 4 + ["RED", ""]
    with pytest.raises(InputError, match="changed meanwhile"):
        curator.do("change_step", **edit)
    assert curator.do("verify").ok


def test_a_step_moves_unless_it_would_run_before_what_it_reads(curator):
    view = colour_run(curator, answers=STEPS)
    (first, second, third), output = listed(curator, view), curator.output(view)
    with pytest.raises(InputError, match="loud"):
        curator.do("change_step", run=view.run, step=ids(curator, view)[2], action="earlier")
    curator.do("change_step", run=view.run, step=ids(curator, view)[0], action="later")
    assert listed(curator, view) == [second, first, third]
    assert curator.output(curator.do("resume", run=view.run)) == output
    curator.do("change_step", run=view.run, step=ids(curator, view)[2], action="remove")
    assert listed(curator, view) == [second, first]


def test_formulas_are_previewed_on_the_output(curator):
    values = "value,paint,reddish,red\nvalue,paint,greeny,green\nvalue,paint,bluey,blue\n"
    view = colour_run(curator, answers=values + 'formula,note,"""first""",fill\nselect,colour,red,keep\n')
    formula, select = ids(curator, view)
    edit = {"step": formula, "column": "note", "value": '"second"', "target": "fill"}
    (effect,) = curator.do("preview_step", run=view.run, **edit).tables
    assert {row[effect.columns.index("note")] for row in effect.rows} == {"second"}
    (effect,) = curator.do("preview_step", run=view.run, step=select, action="remove").tables
    assert effect.rows_before < effect.rows_after == 11
    curator.do("change_step", run=view.run, kind="formula", column="shade", value="colour", target="fill")
    curator.do("change_step", run=view.run, step=ids(curator, view)[2], action="earlier")
    assert [column for column, _ in listed(curator, view)] == ["note", "shade", "colour"]
    assert curator.output(curator.do("resume", run=view.run))["shade"][-1] == "red"


def test_a_formula_cannot_move_before_the_one_that_fills_what_it_reads(curator):
    view = colour_run(curator, answers="formula,shade,colour,fill\nformula,note,shade,fill\n")
    with pytest.raises(InputError, match="shade"):
        curator.do("change_step", run=view.run, step=ids(curator, view)[1], action="earlier")


@pytest.mark.parametrize(("kind", "column"), [("filter", "paint"), ("select", "colour")])
def test_an_empty_target_removes_nothing(curator, kind, column):
    view = colour_run(curator, answers=f"{kind},{column},red,drop\n")
    with pytest.raises(InputError, match="Fill in “Keep or drop”"):
        curator.do("change_step", run=view.run, kind=kind, column=column, value="red", target=" ")
    assert listed(curator, view) == [(column, "red")]


def test_undo_takes_back_a_move_and_then_an_edit(curator):
    view = colour_run(curator, answers=STEPS)
    states, edit = [listed(curator, view)], {"column": "paint", "value": "greeny", "target": "drop"}
    for change in (edit, {"action": "later"}):
        curator.do("change_step", run=view.run, step=ids(curator, view)[0], **change)
        states.append(listed(curator, view))
    for earlier in reversed(states[:-1]):
        curator.do("undo", run=view.run)
        assert listed(curator, view) == earlier


def test_an_edited_transform_still_feeds_each_of_its_attributes(curator):
    view = colour_run(curator, answers=STEPS + "column,loud,,note\ncolumn,loud,,shade\n")
    step = ids(curator, view)[1]
    target = curator.do("list_steps", run=view.run).targets[step]
    curator.do("change_step", run=view.run, step=step, column="loud", value="lower(paint)", target=target)
    fed = {d.target for d in curator.show(view).decisions if (d.kind, d.column) == ("column", "loud")}
    assert fed == {"note", "shade"}
