import hashlib
import json
import sys
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from harmolog.primitives.applying import apply_spec
from harmolog.primitives.engine.spark.session import spark_session
from harmolog.primitives.engine.spec import dump_spec, parse_spec
from harmolog.primitives.engine.steps.check import Check
from harmolog.primitives.errors import InputError
from harmolog.primitives.tables.assumptions import Assumptions, Scale
from harmolog.primitives.tables.write import write_table
from tests.primitives.engine.spark.test_execution import expression
from tests.primitives.engine.specs import mapped, spec_with
from tests.server.command_line import CommandLine
from tests.server.stories import COHORT, COLUMNS, start
from tests.spark import SETTINGS, in_parts, on_spark

TEXTS = ["NA", "0012", "", 'a "b", c', "two\nlines", "None", " x ", "é", "null", "\\", "0012"]
CELLS = pa.table({"id": [f"p{n}" for n in range(len(TEXTS))], "a.`b`": TEXTS, "kg": ["70"] * len(TEXTS)})
MAPS = mapped("a.id", "id"), mapped("a.kg", "kg"), mapped("a.id", "t.x").model_copy(update={"column": "a.`b`"})
SPEC = spec_with(*MAPS)


def needs_spark(test):
    for mark in on_spark:
        test = mark(test)
    return test


@pytest.fixture
def apply(spark):
    from harmolog.primitives.lake.applying import apply_on_spark

    return lambda source, out, spec=SPEC, **options: apply_on_spark(spark, spec, [source], ["a"], out, **options)


@needs_spark
def test_the_command_gives_the_local_bytes_and_exit_status(tmp_path):
    spec = spec_with(*MAPS, Check(name="once", says="", attributes=["t.x"], condition=expression("unique([t.x])")))
    (tmp_path / "spec.json").write_text(dump_spec(spec))
    (tmp_path / "spark-defaults.conf").write_text("".join(f"{name} {value}\n" for name, value in SETTINGS.items()))
    write_table(CELLS, tmp_path / "a.csv")
    in_parts(tmp_path / "lake", CELLS, 4)
    harmolog = CommandLine(tmp_path, SPARK_CONF_DIR=str(tmp_path), SPARK_LOCAL_IP="127.0.0.1")
    local = harmolog("apply", "spec.json", "a.csv", "-o", "local.csv", "--json", status=3)
    options = "--engine", "spark", "--receipt", "receipt.json", "--json"
    done = harmolog("apply", "spec.json", "lake", "-o", "spark.csv", *options, status=3)
    assert (tmp_path / "spark.csv").read_bytes() == (made := (tmp_path / "local.csv").read_bytes())
    assert json.loads(done.stdout) | {"notes": []} == json.loads(local.stdout) | {"notes": []}
    receipt = json.loads((tmp_path / "receipt.json").read_text())
    assert [file["rows"] for file in receipt["inputs"]["a"]] == [4, 7]
    assert receipt["outputs"] == [{"name": "spark.csv", "rows": 11, "sha256": hashlib.sha256(made).hexdigest()}]
    assert [(check["status"], check["rows"]) for check in receipt["checks"]] == [("open", 2)]


@needs_spark
def test_parts_replace_earlier_parts_whole_or_not_at_all(apply, tmp_path):
    lake, out = in_parts(tmp_path / "lake", CELLS, 3, 3, format="parquet"), tmp_path / "out"
    apply(lake, out)
    assert pq.read_table(out)["t.x"].to_pylist() == TEXTS
    before = {path.name: path.read_bytes() for path in out.iterdir()}
    assert sorted(before) == ["part-00000.parquet", "part-00001.parquet"]
    (lake / "part-3.csv").write_text("id,a.`b`,kg\nq,r,70\ns,t,70\nu,v\nw,x,70\n")
    with pytest.raises(InputError, match=r"part-3\.csv, line 4: the row is ragged"):
        apply(lake, out)
    assert {path.name: path.read_bytes() for path in out.iterdir()} == before
    apply(lake / "part-0.parquet", out, parts="tsv")
    assert [path.name for path in out.iterdir()] == ["part-00000.tsv"]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["lake", "out"]


@needs_spark
def test_folders_that_name_a_value_are_a_column(apply, tmp_path):
    for at, folder in enumerate(["kg=0%2F7", "kg=__HIVE_DEFAULT_PARTITION__"]):
        in_parts(tmp_path / "lake" / folder, CELLS.drop_columns("kg")[at : at + 1])
    apply(tmp_path / "lake", tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text() == "id,kg,t.x\np0,0/7,NA\np1,,0012\n"


@needs_spark
def test_a_column_that_only_some_files_have_is_never_lost_in_silence(apply, tmp_path):
    write_table(CELLS, (lake := in_parts(tmp_path / "lake", CELLS.drop_columns("kg"))) / "part-1.csv")
    done, _ = apply(lake, tmp_path / "out.csv", spec_with(MAPS[0]))
    assert "'kg'" in next(note for note in done.notes if "does not mention" in note)
    with pytest.raises(InputError, match=r"no column 'kg' in .*part-0\.csv"):
        apply(lake, tmp_path / "out.csv", partial=True)


@needs_spark
def test_a_failed_assumption_empties_the_same_cells(apply, tmp_path):
    assumed = Assumptions(dataset="a", column="kg", scale=Scale(typical=7000, spread=0.2, count=100))
    spec, source = SPEC.model_copy(update={"assumptions": (assumed,)}), tmp_path / "a.csv"
    write_table(CELLS, source)
    local = apply_spec(spec, [source], ["a"], tmp_path / "local.csv", partial=False, for_spreadsheet=False)
    done, receipt = apply(source, tmp_path / "out.csv", spec)
    assert (done, receipt.withheld) == (local, [1])
    assert (tmp_path / "out.csv").read_bytes() == (tmp_path / "local.csv").read_bytes()


@needs_spark
def test_a_submission_has_the_same_tables(apply, curator, tmp_path):
    view = start(curator, answers=COLUMNS + "default,projects.code,,UCEC\n", submission=True)
    spec, source = parse_spec(curator.export(view, "spec")), tmp_path / "a.csv"
    source.write_text(COHORT)
    local = apply_spec(spec, [source], ["a"], tmp_path / "local", partial=False, for_spreadsheet=False)
    done, receipt = apply(source, tmp_path / "out", spec)
    ours, theirs = ({p.name: p.read_bytes() for p in (tmp_path / name).iterdir()} for name in ("out", "local"))
    assert (done, ours) == (local, theirs)
    assert len(receipt.outputs) == len(ours) == 2


@needs_spark
def test_places_that_would_give_wrong_rows_are_refused(apply, tmp_path):
    lake = in_parts(tmp_path / "lake", CELLS)
    with pytest.raises(InputError, match="part of its own source"):
        apply(lake, lake / "out.csv")
    with pytest.raises(InputError, match="is no path"):
        apply(Path("s3://bucket/lake"), tmp_path / "out.csv")
    (lake / "_delta_log").mkdir()
    with pytest.raises(InputError, match="holds _delta_log"):
        apply(lake, tmp_path / "out.csv")


@needs_spark
def test_a_dataframe_of_any_types_becomes_one_of_text(spark):
    from harmolog.primitives import apply_to_spark

    frame = spark.createDataFrame(pa.table({"id": [1, 2, 2], "a.`b`": ["NA", None, "x"], "kg": [71.0, 0.1, None]}))
    made, done = apply_to_spark(frame, SPEC)
    assert (made.columns, done.rows) == (["id", "kg", "t.x"], 3)
    assert list(map(tuple, made.collect())) == [("1", "71", "NA"), ("2", "0.1", ""), ("2", "", "x")]
    once = Check(name="once", says="", attributes=["id"], condition=expression("unique(id)"))
    with pytest.warns(UserWarning, match="2 cells left empty: the check 'once'"):
        made, done = apply_to_spark({"a": frame}, spec_with(*MAPS, once))
    assert [row.id for row in made.collect()] == ["1", "", ""]


def test_without_spark_it_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "pyspark", None)
    with pytest.raises(InputError, match=r"harmolog\[spark\]"), spark_session():
        pass


@needs_spark
def test_without_java_it_says_so(tmp_path):
    (tmp_path / "spec.json").write_text(dump_spec(SPEC))
    harmolog = CommandLine(tmp_path, JAVA_HOME=str(tmp_path))
    assert "needs Java 17" in harmolog.refusal("apply", "spec.json", "a", "-o", "b", "--engine", "spark")
