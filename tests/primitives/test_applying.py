import csv
import random

import pytest

from harmolog.primitives.applying import apply_spec
from harmolog.primitives.engine.spec import parse_spec
from harmolog.primitives.errors import InputError
from tests.server.runs.deliveries import ANSWERS, changed, deliver, in_pounds, patients, swapped, text


def applied(folder, spec, files, names=None):
    for name, cells in files.items():
        (folder / name).write_text(cells)
    paths, out = [folder / name for name in files], folder / "out.csv"
    done = apply_spec(parse_spec(spec), paths, names or list(files), out, partial=False, for_spreadsheet=False)
    return done, list(csv.reader(out.read_text().splitlines()[1:]))


def test_n8_the_cells_that_rest_on_a_failed_assumption_stay_empty(curator, tmp_path):
    spec, others = curator.export(deliver(curator, patients(), ANSWERS), "spec"), patients(3000, prefix="Z")
    done, rows = applied(tmp_path, spec, {"any.csv": text(others)})
    assert (done.failed_assumptions, all(map(all, rows))) == ([], True)
    done, rows = applied(tmp_path, spec, {"any.csv": text(in_pounds(others))})
    assert "not on the recorded scale" in done.failed_assumptions[0]
    assert {tuple(map(bool, row)) for row in rows} == {(True, True, False, True)}
    revoked = others[:1501] + changed(others[1501:1502], "status", lambda _: "revoked") + others[1502:]
    done, rows = applied(tmp_path, spec, {"any.csv": text(revoked)})
    assert ("'revoked'" in done.failed_assumptions[0], any(map(any, rows))) == (True, False)


def test_n9_files_are_bound_by_name_or_refused(curator, tmp_path):
    east, west = "sex\n1\n1\n2\n", "sex\n1\n2\n2\n"
    codes = "value,sex,1,male,east\nvalue,sex,2,female,east\nvalue,sex,1,female,west\nvalue,sex,2,male,west\n"
    view = curator.run({"east": east, "west": west}, f"kind,column,value,target,dataset\ncolumn,sex,,gender,\n{codes}")
    spec, expected = curator.export(view, "spec"), [["east", "male"], ["east", "male"], ["east", "female"]]
    later = {"b.csv": west + "1\n", "a.csv": east + "1\n"}
    for files, names in (
        ({"b.csv": west, "a.csv": east}, None),
        ({"West_2025.csv": west + "1\n", "east-2025.csv": east + "1\n"}, None),
        (later, ["west", "east"]),
    ):
        assert applied(tmp_path, spec, files, names)[1][:3] == expected
    with pytest.raises(InputError, match="Cannot tell which"):
        applied(tmp_path, spec, later)


def alive(rows, *numbers):
    return [row | {"fate": "0"} if n in numbers else row for n, row in enumerate(rows)]


def test_a_spec_knows_its_patients_only_in_groups_and_tells_when_they_contradict_it(curator, tmp_path):
    def with_fate(rows, every):
        return [row | {"fate": str(int(n % every == 1))} for n, row in enumerate(rows)]

    fates = "column,fate,,vital_status\nvalue,fate,0,Alive\nvalue,fate,1,Dead\n"
    spec = curator.export(deliver(curator, with_fate(patients(40), 4), ANSWERS + fates), "spec")
    assert b"K-00" not in spec

    def failed(rows):
        return " ".join(applied(tmp_path, spec, {"any.csv": text(rows)})[0].failed_assumptions)

    later = with_fate(patients(46), 4)[::-1]
    later[-1]["sx"], later[-3]["fate"] = "2", "1"
    del later[8]
    assert failed(later) == ""
    assert "traded the codes '1' and '2'" in failed(swapped(later, "sx", "1", "2"))
    assert "'item4'" in failed(swapped(later, "item4", "mild", "severe"))
    assert "fewer of the known patients are dead" in failed(alive(with_fate(patients(), 4), 9))
    others = random.Random(0).sample(with_fate(patients(40), 9), 40)
    assert failed([row | {"patient_id": f"K-{n:04}"} for n, row in enumerate(others)]) == ""
    assert "each as common as the other was" in failed(
        swapped(with_fate(patients(60, prefix="Z"), 4), "fate", "0", "1")
    )
