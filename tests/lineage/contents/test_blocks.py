"""Files and tables that take several blocks."""

import io
import random

import pyarrow as pa
import pytest
from sqlalchemy import func, select, text

from harmolog.lineage.contents import blocks
from harmolog.lineage.contents.tables import Block
from harmolog.lineage.errors import Conflict
from harmolog.lineage.graph.append import append
from harmolog.lineage.graph.batch import Actor, Batch
from harmolog.lineage.graph.projects import ensure_project
from tests.lineage.histories import faults_of


def test_any_page_comes_back_and_the_blocks_verify(engine):
    content, table = random.Random(0).randbytes(blocks.BLOCK_BYTES + 1), pa.table({"n": list(map(str, range(9000)))})
    with engine.connect() as connection:
        batch = Batch(Actor("ada"))
        record = batch.add(ensure_project(connection, batch, "a").id, "dataset", {"rows": 9000})
        record.attributes["sha256"] = blocks.store_file(batch, record.id, io.BytesIO(content)).sha256
        blocks.store_table(batch, record.id, "cells", table)
        append(connection, batch)
        assert b"".join(blocks.read_file(connection, record.id)) == content
        for start, count in [(0, 1), (4095, 2), (4096, 1), (100, 8500), (8999, 10), (5, 0)]:
            assert blocks.read_rows(connection, record.id, "cells", start, count) == table.slice(start, count)
    assert faults_of(engine) == []


def test_a_table_of_no_columns_keeps_its_count_of_rows(engine):
    with engine.connect() as connection:
        batch = Batch(Actor("ada"))
        id = batch.add(ensure_project(connection, batch, "a").id, "output", {}).id
        blocks.store_table(batch, id, "cells", pa.table({"n": range(5000)}).select([]))
        append(connection, batch)
        assert blocks.read_table(connection, id).num_rows == 5000
        assert blocks.read_rows(connection, id, "cells", 4990, 100).num_rows == 10


@pytest.mark.parametrize("rows", [0, 1, 9000])
def test_coded_columns_read_as_plain_ones_and_stay_coded_only_with_few_values(engine, rows):
    def half(mark):
        columns = {"few": [f"{mark}{n % 3}" for n in range(rows)], "many": [f"{mark}{n}" for n in range(rows)]}
        return pa.table({name: pa.array(cells, pa.string()).dictionary_encode() for name, cells in columns.items()})

    coded = pa.concat_tables(map(half, "ab"))
    plain = coded.cast(pa.schema({"few": pa.string(), "many": pa.string()}))
    with engine.connect() as connection:
        batch = Batch(Actor("ada"))
        id = batch.add(ensure_project(connection, batch, "a").id, "output", {}).id
        blocks.store_table(batch, id, "cells", coded)
        append(connection, batch)
        assert blocks.read_table(connection, id) == plain
        assert blocks.read_rows(connection, id, "cells", rows, 5) == plain.slice(rows, 5)
        stored = next(blocks.read_parts(connection, id))
    assert [pa.types.is_dictionary(column.type) for column in stored.columns] == [rows > 1, False]


def _output_in(connection, project):
    batch = Batch(Actor("ada"))
    id = batch.add(ensure_project(connection, batch, project).id, "output", {}).id
    blocks.store_table(batch, id, "cells", pa.table({"n": ["1"]}))
    return batch


def test_others_append_to_the_project_while_blocks_are_stored(engine):
    with engine.connect() as connection, engine.connect() as other:
        append(connection, _output_in(connection, "a"))
        other.execute(text("SET LOCAL lock_timeout = '20s'"))
        slow = _output_in(connection, "a")
        slow.contents.append(lambda _: append(other, _output_in(other, "a")))
        append(connection, slow)
        assert connection.scalar(select(func.count()).select_from(Block)) == 3


def test_a_failed_check_leaves_no_block(engine):
    def refuse(_):
        raise Conflict("Changed.")

    with engine.connect() as connection:
        batch = _output_in(connection, "a")
        batch.checks.append(refuse)
        with pytest.raises(Conflict):
            append(connection, batch)
        assert connection.scalar(select(func.count()).select_from(Block)) == 0
