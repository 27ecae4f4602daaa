"""A small history that the lineage queries are asked about."""

from tests.server.curator import decision

COHORT = "id,grade,histology,age\nP-001,FIGO grade 1,Serous,71\nP-002,G1,Serous,64\nP-003,FIGO grade 2,Clear cell,\n"
COLUMNS = (
    "column,id,,submitter_id\ncolumn,grade,,tumor_grade\ncolumn,histology,,primary_diagnosis\n"
    "column,age,,age_at_diagnosis\nunit,age,,years\n"
)
CARCINOMA, ADENOCARCINOMA = "Serous carcinoma, NOS", "Serous adenocarcinoma, NOS"
HOSTILE = "<img src=x onerror=alert(1)>"


def start(curator, table=COHORT, answers=COLUMNS, name="cohort", **fields):
    return curator.run({name: table}, answers, method="lexical", **fields)


def say_serous(curator, view, target=CARCINOMA, reason="As the slides show"):
    return curator.answer(view, f'kind,column,value,target,reason\nvalue,histology,Serous,"{target}",{reason}\n')


def serous(view):
    return decision(view, "value", "histology", "Serous")


def answered_and_reused(curator):
    """Ada answers `Serous` on one dataset, and Bob's run on another reuses it."""
    first = say_serous(curator, start(curator))
    return first, start(curator.named("bob"), COHORT + "P-004,G3,Serous,50\n", name="second")


def fed_from(curator, view, attribute="tumor_grade", name="harmonized", **fields):
    """A run on another's exported output."""
    table = curator.export(view).decode()
    return start(curator, table, f"column,{attribute},,{attribute}\n", name, columns=[attribute], **fields)


def erase(curator, dataset):
    curator.do("erase", dataset=dataset, confirm=dataset, why="Consent was withdrawn")
