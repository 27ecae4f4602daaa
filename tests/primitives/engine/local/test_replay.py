import io
import random
import subprocess
import sys

import pytest

from harmolog.primitives.engine.expressions.tree import Column, Text, call
from harmolog.primitives.engine.local.output import materialize
from harmolog.primitives.engine.local.replay import replay
from harmolog.primitives.engine.spec import SpecDataset, dump_spec
from harmolog.primitives.engine.steps.derive import Derive
from harmolog.primitives.engine.steps.filter import Filter
from harmolog.primitives.engine.steps.join import Join
from harmolog.primitives.engine.steps.keep_first import KeepFirst
from harmolog.primitives.engine.steps.unpivot import Unpivot
from harmolog.primitives.errors import InputError
from harmolog.primitives.standards.standard import Attribute
from harmolog.primitives.tables import parts
from harmolog.primitives.tables.formats import records, source
from harmolog.primitives.tables.read import read_table
from harmolog.primitives.tables.write import FORMATS, write_stream
from tests.primitives.engine.specs import mapped, spec_with
from tests.primitives.tables.saving import WRITERS, delimited, saved

ATTRIBUTES = [
    Attribute(name="gender", type="category", values=["male", "female"]),
    Attribute(name="days", type="integer", unit="days"),
    Attribute(name="on", type="date"),
]
MAPS = (
    mapped("a.case_id", "id"),
    mapped("a.Sex", "gender", values={"M": "male", "Féminin": "female"}, open=["?"]),
    mapped("a.Age", "days", unit="years"),
    mapped("a.Seen", "on"),
)
SOURCE = "case_id,Sex,Age,Seen\n0012,M,64,2020-03-14\n0013,Féminin,58,2019-11-25\n0014,M,50,\n"
OUTPUT = "id,gender,days,on\n0012,male,23376,2020-03-14\n0013,female,21184,2019-11-25\n0014,male,18262,\n"
SHAPINGS = {
    "union": [mapped("b.case_id", "id")],
    "rows": [
        Filter(dataset="a", condition=call("one_of", Column(column="Sex"), Text(text="M")), action="drop"),
        Derive(dataset="a", column="d", expression=call("upper", Column(column="Sex"))),
        Unpivot(dataset="b", columns=["Sex", "Age"], name_column="n", value_column="v", drop_empty=True),
        mapped("a.d", "d"),
        mapped("b.v", "d"),
    ],
    "join": [
        Join(
            dataset="a", right="b", keys=["case_id"], right_keys=["case_id"], cardinality="many-to-many", kind="outer"
        ),
        mapped("b.Sex", "d"),
        KeepFirst(dataset="a", attribute="id"),
    ],
}


@pytest.fixture
def spec(tmp_path):
    dataset = SpecDataset(name="a", reading=read_table(saved(tmp_path, SOURCE)).reading)
    return spec_with(*MAPS, attributes=ATTRIBUTES).model_copy(update={"datasets": (dataset,)})


def cohort(folder, name):
    draw = random.Random(name)
    ids = ["", *(f'P"{n},' for n in range(90))]
    choices = ids, ["M", "Féminin", "?", ""], ["64", "58.5", ""], ["14 Mar 2020", "2020", ""]
    return saved(folder, SOURCE + delimited([map(draw.choice, choices) for _ in range(120)]), f"{name}.csv")


@pytest.mark.parametrize("shaping", SHAPINGS)
@pytest.mark.parametrize("format", FORMATS)
def test_a_replay_in_small_batches_gives_the_bytes_of_the_run(tmp_path, monkeypatch, shaping, format):
    spec = spec_with(*SHAPINGS[shaping], *MAPS, datasets="ab", attributes=ATTRIBUTES)
    paths, out, expected = {name: cohort(tmp_path, name) for name in "ab"}, tmp_path / f"out.{format}", io.BytesIO()
    output = materialize(spec, {name: read_table(path).cells for name, path in paths.items()})
    write_stream(output.cells, expected, format)
    for module, name in ((parts, "MOST_PART_ROWS"), (records, "BLOCK_BYTES"), (records, "_BYTES_PER_COLUMN")):
        monkeypatch.setattr(module, name, 7)
    monkeypatch.setattr(source, "CHUNK_BYTES", 300)
    done = replay(spec, list(paths.values()), out)
    assert out.read_bytes() == expected.getvalue()
    assert (done.rows, done.open_cells) == (output.cells.num_rows, output.open_cells)
    assert {report.summary for report in output.reports} <= set(done.notes)


@pytest.mark.parametrize(
    "data",
    [
        SOURCE.replace(",", ";").encode("cp1252"),
        SOURCE.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
        SOURCE.replace("case_id,Sex", "CASE ID, sex"),
        SOURCE.replace("2020-03-14", "14/03/2020").replace("2019-11-25", "25 Nov 2019").replace("64", "64.0"),
        "Cohort 2\n\n" + SOURCE.replace("\n0013", "\n\n0013") + ",,,\nTotal,,172,\n",
        delimited([[*reversed(line.split(",")), "new"] for line in SOURCE.split()]),
    ],
    ids=["semicolons", "utf-16", "header case", "dates", "title and totals", "column order"],
)
def test_a_source_saved_another_way_gives_the_same_output(tmp_path, spec, data):
    replay(spec, [saved(tmp_path, data, "new.csv")], tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text() == OUTPUT


def test_a_replay_says_what_it_skipped_in_a_workbook(tmp_path, spec):
    WRITERS["xlsx"](
        [["Cohort 2"], *(line.split(",") for line in SOURCE.split()), ["Total", "", 172]], tmp_path / "t.xlsx"
    )
    notes = " ".join(replay(spec, [tmp_path / "t.xlsx"], tmp_path / "out.csv").notes)
    assert (tmp_path / "out.csv").read_text() == OUTPUT
    assert "Skipped row 1 above" in notes
    assert "Skipped the last row" in notes


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("2020-03-14", "03/04/2020", "'03/04/2020' may be day-first or month-first"),
        ("2020-03-14", "43904", "'43904' is not a date"),
        ("0012,M", "0012,m", "'m' is a new value, though it differs from 'M' only in letter case"),
        ("Sex", "Gender", "no column 'Sex'.*Nearest: 'Gender'"),
        ("0014,M,50,", "0014,M", "line 4: the row is ragged"),
    ],
)
def test_l2_a_source_that_does_not_fit_writes_nothing(tmp_path, spec, old, new, cause):
    with pytest.raises(InputError, match=cause):
        replay(spec, [saved(tmp_path, SOURCE.replace(old, new))], tmp_path / "out.csv")
    assert [path.name for path in tmp_path.iterdir()] == ["t.csv"]


def test_an_output_never_replaces_its_source(tmp_path, spec):
    (tmp_path / "link.csv").symlink_to(tmp_path / "t.csv")
    with pytest.raises(InputError, match="would replace its own source"):
        replay(spec, [tmp_path / "t.csv"], tmp_path / "link.csv")


def test_a_plain_replay_never_imports_pandas(tmp_path, spec):
    saved(tmp_path, dump_spec(spec), "spec.json")
    saved(tmp_path, SOURCE + "".join(f'"P,{n}",M,5,\n' for n in range(300)))
    script = (
        "import sys; from harmolog.primitives.engine.local.replay import replay;"
        "from harmolog.primitives.engine.spec import load_spec;"
        "replay(load_spec('spec.json'), ['t.csv'], 'out.csv'); print('pandas' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True) == "False\n"
