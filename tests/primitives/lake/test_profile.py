import pyarrow as pa
from typer.testing import CliRunner

from harmolog.primitives.tables.read import read_table
from harmolog.server.fronts.cli.main import app
from tests.spark import in_parts, on_spark

pytestmark = on_spark


def test_few_real_rows_hold_every_value_and_the_same_patients(spark, tmp_path, monkeypatch):
    from harmolog.primitives.lake import profile

    monkeypatch.setattr(profile, "_LEAST_SAMPLE", 0)
    rows = range(3000)
    cells = pa.table(
        {
            "id": [f"p{n // 2}" for n in rows],
            "grade": [{7: "NA", 2500: "0012", 2999: ""}.get(n, "G1") for n in rows],
            "size": ["unknown" if n == 1700 else str(n) for n in rows],
            "words": ["".join(chr(97 + int(digit)) for digit in str(n)) for n in rows],
        }
    )
    done = profile.profile_on_spark(spark, in_parts(tmp_path / "a", cells, 1000), tmp_path / "a.csv", key="id", most=9)
    made = read_table(tmp_path / "a.csv").cells
    assert (done.source_rows, done.rows, done.by_shape, done.sampled) == (3000, len(made), ["id", "size"], ["words"])
    assert 50 < len(made) < 200
    assert {tuple(row.values()) for row in made.to_pylist()} < {tuple(row.values()) for row in cells.to_pylist()}
    assert set(made["grade"].to_pylist()) == {"G1", "NA", "0012", ""}
    assert "unknown" in made["size"].to_pylist()
    other = in_parts(tmp_path / "b", cells.select(["grade", "id"]).take(list(rows)[::-2]))
    said = CliRunner().invoke(app, ["profile", str(other), "--key", "id", "--most", "9", "-o", str(tmp_path / "b.csv")])
    assert "of 1,500 rows" in said.stdout
    ours, theirs = set(made["id"].to_pylist()), set(read_table(tmp_path / "b.csv").cells["id"].to_pylist())
    assert len(ours & theirs) > 0.7 * len(ours)
