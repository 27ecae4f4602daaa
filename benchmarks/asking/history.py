"""A small study's history, made through the door. Each seed gives other rows, and hands some acts to other people."""

import random

from tests.server.curator import Curator, decision

PEOPLE = ("alice", "bob", "chen")
_VALUES = {
    "Sex": ["Female", "Male", "F"],
    "Race": ["White", "Caucasian", "Asian", "Mixed heritage", "NA"],
    "Grade": ["FIGO grade 1", "FIGO grade 2", "FIGO grade 3", "Poorly diff", "Ungradable", ""],
    "Histologic_type": ["Endometrioid", "Serous", "Carcinosarcoma", "Hobnail variant"],
    "Ward": ["North", "South"],
}
_COLUMNS = (
    "column,Case,,submitter_id\ncolumn,Sex,,gender\ncolumn,Race,,race\ncolumn,Grade,,tumor_grade\ncolumn,BMI,,bmi\n"
    "column,Histologic_type,,primary_diagnosis\ncolumn,Age,,age_at_diagnosis\nunit,Age,,years\ncolumn,Ward,,\n"
)
_FIRST_VALUES = (
    'value,Histologic_type,Endometrioid,"Endometrioid adenocarcinoma, NOS"\nvalue,Grade,Ungradable,\n'
    'value,Histologic_type,Serous,"Serous carcinoma, NOS"\nvalue,Race,Mixed heritage,other\n'
    "value,Grade,Poorly diff,G2\n"
)


def make_history(curator: Curator, project: str, seed: int) -> None:
    chance = random.Random(seed)
    first, second, third = map(curator.named, chance.sample(PEOPLE, 3) if seed else PEOPLE)
    leeds = first.run({"leeds": _table(chance, "L")}, _COLUMNS + _FIRST_VALUES, project=project)
    second.answer(leeds, "value,Grade,Poorly diff,G3\nvalue,Race,NA,not reported\n")
    porto = second.run({"porto": _table(chance, "P")}, "unit,Age,,years\n", project=project)
    second.answer(porto, "value,Race,Mixed heritage,Unknown\nvalue,Histologic_type,Hobnail variant,\n")
    wrong = decision(first.show(leeds), "value", "Histologic_type", chance.choice(["Serous", "Endometrioid"]))
    third.do("retract", decision=wrong.id, why="The pathologist disagreed")
    third.run({"kyoto": _table(chance, "K")}, "unit,Age,,years\n", project=project, accept_suggestions=True)
    both = {"leeds": _table(chance, "L"), "oslo": _table(chance, "O")}
    curator.named(chance.choice(PEOPLE)).run(both, _COLUMNS, project=project)


def _table(chance: random.Random, prefix: str) -> str:
    rows = chance.randint(18, 40)
    columns = {name: values + chance.choices(values, k=rows - len(values)) for name, values in _VALUES.items()}
    for cells in columns.values():
        chance.shuffle(cells)
    columns["Case"] = [f"{prefix}-{number:03}" for number in range(rows)]
    columns["Age"] = [str(chance.choice([50, 60, 70, chance.randint(35, 85)])) for _ in range(rows)]
    columns["BMI"] = [chance.choice(["", "25", "30", f"{chance.uniform(17, 45):.1f}"]) for _ in range(rows)]
    return "\n".join([",".join(columns), *map(",".join, zip(*columns.values(), strict=True))]) + "\n"
