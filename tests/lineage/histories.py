"""A small history to export, verify and erase."""

import json

from sqlalchemy import text

from harmolog.lineage.graph.projects import list_projects
from harmolog.lineage.verification.faults import Faults
from harmolog.lineage.verification.record import check_record
from harmolog.server.door.files import File

STANDARD = File(
    name="trial.json",
    text=json.dumps(
        {
            "fields": [
                {"name": "grade", "type": "string", "constraints": {"enum": ["G1", "G2", "G3", "Unknown"]}},
                {"name": "note", "type": "string"},
            ]
        }
    ),
)
TABLE = "Grading,Remark\nG2,a\nG2,b\nmild,c\nmild,d\nsevere,e\nG2,f\n"
COLUMNS = "column,Grading,,grade\ncolumn,Remark,,note\n"
ANSWERS = COLUMNS + "value,Grading,mild,G1\nvalue,Grading,severe,G3\n"


def harmonize(curator, name="first", table=TABLE, answers=ANSWERS, **fields):
    """A run on a standard of two attributes, which needs no model of meaning."""
    fields = {"target_file": STANDARD, "method": "lexical"} | fields
    return curator.run({name: table}, answers, **fields)


def rows(engine, query, **parameters):
    with engine.connect() as connection:
        return [dict(row) for row in connection.execute(text(query), parameters).mappings()]


def faults_of(engine):
    with engine.connect() as connection:
        faults = Faults(connection)
        check_record(faults, list_projects(connection), [], whole=True)
        return faults.listed
