"""Makes a small stored database and spec, for every later version to open: python -m tests.compatibility.sample NAME"""

import json
import sys
import tempfile
from pathlib import Path

from harmolog.server.door.door import Door
from harmolog.server.settings import Settings
from tests.server.curator import Curator, decision

SAMPLES = Path(__file__).with_name("samples")
PASSWORD = "only for this sample"
TABLES = {
    "people": "id;sex;race;age;kg;cm\np1;M;Martian;71;81;180\np2;F;White;60;50;160\n"
    "p3;F;NA;;64;160\np4;M;Asian;45;90;190\n",
    "tumors": "id,grade\np3,FIGO grade 3\np1,FIGO grade 1\np2,odd\np4,G2\n",
}
ANSWERS = """kind,dataset,column,value,target,reason
join,people,id,tumors,one-to-one,
filter,people,id,p4,drop,Withdrew
transform,people,body_mass,"round(kg / (cm / 100) ^ 2, 1)",bmi,
column,people,id,,submitter_id,
column,tumors,id,,,
column,,kg,,,
column,,cm,,,
column,,sex,,gender,
column,,race,,race,
column,,age,,age_at_diagnosis,
column,,grade,,tumor_grade,
unit,,age,,years,
value,,race,Martian,other,From the enrolment form
value,people,*,NA,Not Reported,
"""


def observed(curator):
    """What a user sees of every run that still has its data."""
    seen = {}
    for run in curator.do("list_runs").runs:
        seen[run.run] = {"status": run.status, "decisions": sorted(d.id for d in curator.show(run).decisions)}
        for column in run.output.columns if run.status != "erased" else ():
            why = curator.explain(run, column, row=1)
            cells = [[source.dataset, source.row, source.column, source.value] for source in why.sources]
            seen[run.run][column] = {"result": why.result, "sources": cells, "steps": sorted(s.id for s in why.steps)}
    return seen


def make(folder, curator):
    first = curator.run(TABLES, ANSWERS)
    (folder / "spec.json").write_bytes(curator.export(first, "spec"))
    (folder / "output.csv").write_bytes(curator.export(first))
    for name, table in TABLES.items():
        (folder / f"{name}.csv").write_text(table)
    second = curator.run({"later": "race\nMARTIAN\nVenusian\n"}, "value,race,Venusian,white\n")
    curator.do("retract", decision=decision(second, "value", "race", "Venusian").id, why="A guess")
    curator.run({"withdrawn": "race\nPlutonian\n"}, "column,race,,race\n")
    curator.do("erase", dataset="withdrawn", confirm="withdrawn", why="Consent was withdrawn")
    curator.do("add_user", name="ada", password=PASSWORD, admin=True)
    (folder / "observed.json").write_text(json.dumps(observed(curator), indent=1) + "\n")
    curator.do("backup", path=folder / "database.zip")


if __name__ == "__main__":
    (SAMPLES / sys.argv[1]).mkdir(parents=True)
    with tempfile.TemporaryDirectory() as home, Door(Settings(home=Path(home), user="ada")) as door:
        make(SAMPLES / sys.argv[1], Curator(door))
