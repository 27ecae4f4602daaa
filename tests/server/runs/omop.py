"""A small source for OMOP, and an output's tables as rows."""

import csv
import io
import zipfile

from harmolog.server.door.files import File
from tests.athena import write_athena

PEOPLE = "id,born,died,sex\np1,1960-02-29,,Female\np2,1971,2020-03-01,Male\np3,1980-05-06,,Male\n"
EVENTS = "id,on,code,name\n"
_COLUMNS = {"id": "person", "born": "birth", "died": "death", "sex": "gender", "on": "start", "until": "end"}
_COLUMNS |= {"code": "code", "name": "code_name", "result": "value", "unit": "unit", "stay": "visit"}
_COLUMNS |= {"admitted": "visit_start"}
ANSWERS = "".join(f"column,{column}?,,{attribute}\n" for column, attribute in _COLUMNS.items())


def add_athena(curator, folder, **contents):
    return curator.do("add_vocabulary", file=File.at(write_athena(folder, **contents)))


def run_omop(curator, events, answers="", people=PEOPLE, name="events", **fields):
    events = events if isinstance(events, dict) else {name: events}
    return curator.run({"people": people} | events, ANSWERS + answers, target="omop", **fields)


def files_of(curator, view):
    with zipfile.ZipFile(io.BytesIO(curator.export(view, "submission"))) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def tables_of(curator, view):
    files = files_of(curator, view).items()
    return {name[:-4]: list(csv.DictReader(io.StringIO(text.decode(), newline=""))) for name, text in files}


def cells(rows, *columns):
    return [tuple(row[column] for column in columns) for row in rows]


def asked(view):
    return sorted((d.kind, d.value or d.column) for d in view.decisions if d.status == "open")
