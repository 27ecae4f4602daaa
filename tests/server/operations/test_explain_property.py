"""For every output cell, explain names source cells from which its decisions give that cell.

The check recomputes each cell by hand, from the explanation alone, and shares no code with the product.
"""

import itertools
from fractions import Fraction

from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

GRADES = {"low": "G1", "mid": "G2", "high": "G3", "unclear": ""}
DAYS = {"years": Fraction(1461, 4), "months": Fraction(1461, 48), "days": 1}
TRANSFORMS = {"kg + extra": lambda kg, extra: kg + extra, "kg * 2 - extra": lambda kg, extra: 2 * kg - extra}
PROJECTS = itertools.count()


def numbers(low, high):
    return st.integers(low, high).map(str) | st.just("")


patients = st.fixed_dictionaries(
    {"age": numbers(20, 80), "kg": numbers(40, 90), "extra": numbers(1, 9), "site": st.sampled_from("ab")}
)
samples = st.fixed_dictionaries({"of": st.integers(0, 4), "grade": st.sampled_from([*GRADES, ""])})


def csv(rows):
    return "\n".join(",".join(line) for line in [rows[0], *(map(row.get, rows[0]) for row in rows)]) + "\n"


def recomputed(explanation):
    (output,) = [step for step in explanation.steps if step.type == "output"]
    decisions = [step.decision for step in explanation.steps if step.id in output.causes]
    texts = {source.column: source.value for source in explanation.sources}
    (join,) = [d for d in decisions if d.kind == "join"]
    # A row that only the right table has takes its key from there.
    texts.setdefault(join.column, texts.get(join.value.removeprefix("samples: "), ""))
    (mapping,) = [d for d in decisions if d.kind == "column"]
    for transform in (d for d in decisions if d.kind == "transform"):
        kg, extra = texts.get("kg"), texts.get("extra")
        texts[transform.column] = str(TRANSFORMS[transform.value](int(kg), int(extra))) if kg and extra else ""
    text = texts.get(mapping.column, "")
    for decision in decisions:
        if decision.kind == "value":
            assert decision.value == text
            return decision.target or ""
    units = [d.target for d in decisions if d.kind == "unit" and d.target in DAYS]
    return str(int(int(text) * DAYS[units[0]])) if units and text else text


# No shrinking: each example is a whole run.
@settings(
    max_examples=6, phases=[Phase.generate], derandomize=True, deadline=None, suppress_health_check=list(HealthCheck)
)
@given(
    people=st.lists(patients, min_size=2, max_size=4),
    taken=st.lists(samples, min_size=1, max_size=4),
    unit=st.sampled_from(list(DAYS)),
    transform=st.sampled_from(list(TRANSFORMS)),
    join=st.sampled_from(["left", "inner", "outer"]),
    dropped=st.sampled_from([None, "a", "b"]),
)
def test_every_cell_follows_from_its_explanation(curator, people, taken, unit, transform, join, dropped):
    people = [{"age": "30", "kg": "70", "extra": "2", "site": "c"}, *people]
    people = [row | {"age": row["age"] and str(int(int(row["age"]) * DAYS["years"] / DAYS[unit]))} for row in people]
    tables = {
        "people": [{"id": f"P-{n}", **row} for n, row in enumerate(people)],
        "samples": [{"pid": f"P-{row['of']}", "grade": row["grade"]} for row in [*taken, {"of": 0, "grade": "low"}]],
    }
    grades = {row["grade"] for row in tables["samples"] if join == "outer" or row["pid"] == "P-0"} - {""}
    answers = [
        "kind,dataset,column,value,target",
        *([f"filter,people,site,{dropped},drop"] if dropped else []),
        f"join,people,id,samples: pid,one-to-many {join}",
        f"transform,people,total,{transform},weight",
        *(f"column,,{column},," for column in ("pid", "kg", "extra", "site")),
        "column,,id,,submitter_id\ncolumn,,age,,age_at_diagnosis\ncolumn,,grade,,tumor_grade",
        f"unit,,age,,{unit}\nunit,,total,,kg",
        *(f"value,,grade,{grade},{GRADES[grade]}" for grade in sorted(grades)),
    ]
    files = {name: csv(rows) for name, rows in tables.items()}
    view = curator.run(files, "\n".join(answers) + "\n", method="lexical", project=f"case {next(PROJECTS)}")
    output = curator.output(view)
    assert set(output) == {"submitter_id", "age_at_diagnosis", "weight", "tumor_grade"}
    for row in range(view.output.rows):
        origins = set()
        for attribute, cells in output.items():
            explanation = curator.explain(view, attribute, row=row + 1)
            assert explanation.result == cells[row] == recomputed(explanation)
            assert all(tables[s.dataset][s.row - 1][s.column] == s.value for s in explanation.sources)
            origins |= {(source.dataset, source.row - 1) for source in explanation.sources}
        rows = {dataset: tables[dataset][index] for dataset, index in origins}
        assert len(rows) == len(origins)
        assert rows.get("people", {}).get("site", "") != dropped
        assert len(rows) == 1 or rows["people"]["id"] == rows["samples"]["pid"]
