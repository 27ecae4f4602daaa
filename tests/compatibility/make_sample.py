"""Stores a sample for every later release to open: python tests/compatibility/make_sample.py FOLDER

It drives whichever `harmolog` is on the PATH, so run it with the release that the sample is to stand for.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from datetime import date
from pathlib import Path

from openpyxl import Workbook

PEOPLE = """Étude Ménière : inclusions
id;sex;sexe;race;age;kg;cm;ville;size
p1;M;;Martian;71;81,5;180;Besançon;12 mm
p2;;féminin;White;60;50,2;160;Orléans;3 cm
p3;F;féminin;NA;;64,0;160;Besançon;25 mm
p3;F;féminin;NA;;64,0;160;Besançon;25 mm
p4;M;masculin;Asian;45;90,4;190;Orléans;4 cm
"""
COHORT_ANSWERS = """kind,dataset,column,value,target,reason
join,people,id,tumors,many-to-one,
filter,people,id,p4,drop,Withdrew
transform,people,height_m,cm / 100,,
transform,people,diameter,"def diameter(size): return int(size[:-3]) / (10 if 'mm' in size else 1)",\
tumor_largest_dimension_diameter,
transform,people,diagnosis_year,year(diagnosed),year_of_diagnosis,
column,people,id,,submitter_id,
column,tumors,id,,,
column,,sex,,gender,
column,,sexe,,gender,
column,,race,,race,
column,,age,,age_at_diagnosis,
column,,kg,,weight,
column,,cm,,height,
column,,ville,,,
column,,size,,,
column,,diagnosed,,,
column,,grade,,tumor_grade,
column,,side,,laterality,
unit,,age,,years,
unit,,kg,,kg,
unit,,cm,,cm,
unit,,diameter,,cm,
value,,sexe,féminin,female,
value,,race,Martian,other,From the enrolment form
value,people,*,NA,Not Reported,
value,,grade,odd,GX,
coalesce,,gender,,sex | sexe,
identifier,people,id,,first,
categorical,,ville,,no,
"""
DICTIONARY = """field_name,form_name,field_type,field_label,select_choices_or_calculations,\
text_validation_type_or_show_slider_number,text_validation_min,text_validation_max
record_id,visit,text,Record,,,,
visit,visit,radio,Visit,"1, First | 2, Second",,,
systolic,visit,text,Systolic pressure,,integer,50,300
seen_at,visit,text,Seen at,,datetime_ymd,,
temperature,visit,text,Temperature,,number_1dp,,
"""
VISIT_ANSWERS = """kind,column,value,target
unpivot,bp_*,when | bp,drop empty
column,pid,,record_id
column,when,,visit
column,bp,,systolic
column,seen,,seen_at
column,temp,,temperature
unit,seen,,day-first
value,when,bp_1,1
value,when,bp_2,2
identifier,pid,,keep
"""
FILES = {
    "people.csv": PEOPLE.encode("cp1252"),
    "cohort-answers.csv": COHORT_ANSWERS.encode(),
    "trial.csv": DICTIONARY.encode(),
    "visits.csv": b"seen,pid,temp,bp_1,bp_2\n03/04/2021 10:30,v1,36.55,120,131\n05/06/2021 09:00,v2,37,142,\n",
    "visits-answers.csv": VISIT_ANSWERS.encode(),
    "later.csv": b"race\nMARTIAN\nVenusian\n",
    "later-answers.csv": b"kind,column,value,target\nvalue,race,Venusian,white\n",
    "withdrawn.csv": b"race\nPlutonian\n",
    "borrower.csv": b"race\nmartian\nWhite\n",
    "draft.csv": b"race,Age,data_format\nJovian,71,BAM\nWhite,58,BAM\n",
}
# The files of each run whose spec is kept, in the order in which `apply` takes them.
REPLAYED = {"cohort": ["people.csv", "tumors.xlsx"], "visits": ["visits.csv"], "draft": ["draft.csv"]}
EXPLAINED = {
    "cohort": {
        "gender": 2,
        "race": 1,
        "age_at_diagnosis": 1,
        "weight": 1,
        "tumor_grade": 2,
        "tumor_largest_dimension_diameter": 3,
        "year_of_diagnosis": 1,
    },
    "visits": {"systolic": 2, "seen_at": 3},
    "later": {"race": 2},
    "borrower": {"race": 1},
}
DECISION_FIELDS = ("id", "kind", "dataset", "column", "value", "attribute", "target", "status", "by")


def harmolog(*words):
    done = subprocess.run(["harmolog", *map(str, words), "--json"], stdout=subprocess.PIPE, check=False)
    assert done.returncode in (0, 3), words
    return json.loads(done.stdout)


def write_workbook(path):
    book = Workbook()
    book.active.append(["id", "grade", "diagnosed", "side"])
    book.active.append(["p3", "FIGO grade 3", date(2019, 3, 4), "Left"])
    book.active.append(["p1", "FIGO grade 1", date(2020, 12, 31)])
    book.active.append(["p2", "odd", date(2021, 1, 15), "Right"])
    book.active.append(["p4", "G2", date(2018, 7, 1), "Right"])
    book.active.merge_cells("D2:D3")
    book.save(path)


def work():
    """Does a little of everything, and gives the runs' ids by name."""
    runs = {"cohort": harmolog("run", *REPLAYED["cohort"], "--answers", "cohort-answers.csv")}
    harmolog("libraries", "publish", "oncology", "--run", "latest")
    harmolog("standards", "add", "trial.csv", "--name", "trial", "--version", "1")
    runs["visits"] = harmolog("run", "visits.csv", "--target", "trial", "--answers", "visits-answers.csv")
    runs["later"] = harmolog("run", "later.csv", "--answers", "later-answers.csv")
    guess = next(made for made in runs["later"]["decisions"] if made["value"] == "Venusian")
    harmolog("retract", guess["id"], "--why", "A guess")
    runs["withdrawn"] = harmolog("run", "withdrawn.csv")
    harmolog("erase", "withdrawn", "--confirm", "withdrawn", "--why", "Consent was withdrawn")
    harmolog("run", "later.csv", "--project", "lung")
    harmolog("libraries", "subscribe", "oncology", "--project", "lung")
    runs["borrower"] = harmolog("run", "borrower.csv", "--project", "lung")
    runs["draft"] = harmolog("run", "draft.csv")
    return {name: view["run"] for name, view in runs.items()}


def shown(view):
    """What must stay of `show --json`."""
    decisions = [[made[name] for name in DECISION_FIELDS] for made in view["decisions"]]
    return {"run": view["run"], "status": view["status"], "decisions": sorted(decisions, key=str)}


def explained(why):
    """What must stay of `explain --json`."""
    cells = [[cell["dataset"], cell["row"], cell["column"], cell["value"]] for cell in why["sources"]]
    return {"result": why["result"], "sources": cells, "steps": sorted(step["id"] for step in why["steps"])}


def make(folder):
    for name, content in FILES.items():
        Path(name).write_bytes(content)
    write_workbook("tumors.xlsx")
    runs = work()
    observed = {name: shown(harmolog("show", run)) for name, run in runs.items()}
    for name, cells in EXPLAINED.items():
        observed[name]["cells"] = {
            column: explained(harmolog("explain", runs[name], "--column", column, "--row", row))
            for column, row in cells.items()
        }
    (folder / "observed.json").write_text(json.dumps(observed, indent=1) + "\n")
    for name, files in REPLAYED.items():
        harmolog("export", runs[name], "--format", "spec", "-o", f"{name}.spec.json")
        harmolog("export", runs[name], "--format", "csv", "-o", f"{name}.output.csv")
        for kept in (*files, f"{name}.spec.json", f"{name}.output.csv"):
            shutil.copy(kept, folder)
    harmolog("backup", "-o", "database.zip")
    shutil.copy("database.zip", folder)


if __name__ == "__main__":
    sample = Path(sys.argv[1]).resolve()
    sample.mkdir()
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        os.environ.update(HARMOLOG_HOME=f"{scratch}/home", HARMOLOG_USER="ada")
        subprocess.run(["harmolog", "db", "start"], check=True)
        try:
            make(sample)
        finally:
            subprocess.run(["harmolog", "db", "stop"], check=True)
