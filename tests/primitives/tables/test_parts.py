import random

import pyarrow as pa
import pytest

from harmolog.primitives.errors import InputError
from harmolog.primitives.progress import watching
from harmolog.primitives.tables import counts, limits, parts, spill
from harmolog.primitives.tables.buffers import digests, text_array
from harmolog.primitives.tables.counts import commonest, counts_of
from harmolog.primitives.tables.profile import profile_table
from harmolog.primitives.tables.read import read_table
from harmolog.primitives.tables.table import Table
from tests.primitives.tables.long import long_table
from tests.primitives.tables.saving import saved

DRAW = random.Random(1)
CELLS = pa.table(
    {
        "patient_id": [f"P-{number:03}" for number in range(90)],
        "weight": [DRAW.choice(["", "NA", *map(str, range(50, 90))]) for _ in range(90)],
        "sex": [DRAW.choice(["M", "F", ""]) for _ in range(90)],
    }
)


def test_a_profile_is_the_same_when_its_values_are_counted_on_disk(monkeypatch):
    monkeypatch.setattr(counts, "_HELD_VALUES", 10)
    monkeypatch.setattr(spill, "_SORTED", 20)
    held, streamed = (profile_table(Table(cells)) for cells in (CELLS, long_table(CELLS)))
    assert streamed == held
    assert [list(profile.counts) for profile in streamed] == [list(profile.counts) for profile in held]


def test_a_long_table_answers_as_a_table_does():
    cells = long_table(CELLS)
    assert (cells.slice(12, 20), cells["sex"], cells.take([80])) == (
        CELLS.slice(12, 20),
        CELLS["sex"],
        CELLS.take([80]),
    )


def test_rows_are_the_same_however_they_are_cut_but_not_with_one_changed_or_gone():
    changed = CELLS.set_column(2, "sex", pa.array([*CELLS["sex"].to_pylist()[:-1], "?"]))
    others = CELLS, changed, CELLS.slice(0, 89), CELLS.drop_columns("sex")
    same = [parts.same_rows(parts.parts_of(long_table(CELLS)), parts.parts_of(long_table(t, 11))) for t in others]
    assert same == [True, False, False, False]


def test_a_digest_depends_on_every_byte_and_on_nothing_around_it():
    texts = ["", "a", "a\1", "12345678", "123456789", "123456788", "é" * 20, "é" * 19 + "e"]
    found = digests(text_array(texts)).tolist()
    assert len(set(found)) == len(texts)
    assert found == [digests(text_array(["x", text, "y"])[1:2])[0] for text in texts]


def test_a_long_file_has_the_doubts_of_a_short_one(tmp_path, monkeypatch):
    path = saved(tmp_path, ("a;b;c\n" + "1,5;7;x\n" * 60 + "2,5;1.234;Ménière\n").encode("cp1252"))
    held = read_table(path)
    monkeypatch.setattr(parts, "MOST_PART_ROWS", 7)
    streamed = read_table(path, may_be_long=True)
    assert isinstance(streamed.cells, parts.LongTable)
    assert [doubt.kind for doubt in held.doubts] == ["decimal", "encoding"]
    assert (streamed.doubts, streamed.notes, streamed.cells.slice()) == (held.doubts, held.notes, held.cells)


def test_work_that_needs_too_much_in_memory_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "MAX_HELD_BYTES", 500)
    with pytest.raises(InputError, match="needs them all in memory"):
        long_table(CELLS).slice()


def test_a_pass_tells_how_far_it_has_come():
    shares = []
    with watching(shares.append):
        list(parts.parts_of(long_table(CELLS, 30)))
    assert shares == [2 / 3, 1]


def test_coded_chunks_are_counted_by_their_texts_though_they_list_one_twice():
    chunks = [(["G1", "", "G1", "G2"], [0, 2, 1, 3]), (["G3", "G3", "", "", "G1"], [4, 1, 0])]
    column = pa.chunked_array([pa.DictionaryArray.from_arrays(pa.array(c, pa.int32()), texts) for texts, c in chunks])
    assert commonest(counts_of(pa.table({"grade": column}), "grade")) == {"G1": 3, "G3": 2, "G2": 1}
