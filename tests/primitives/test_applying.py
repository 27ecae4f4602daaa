import csv

import pytest

from harmolog.primitives.applying import apply_spec
from harmolog.primitives.engine.spec import parse_spec
from harmolog.primitives.errors import InputError
from tests.server.runs.deliveries import ANSWERS, changed, deliver, in_pounds, patients, text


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
