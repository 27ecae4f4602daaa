import pyarrow as pa
import pytest

from harmolog.primitives.standards.built_in import built_in
from harmolog.primitives.tables.table import Reading, Table
from harmolog.server.memory.usagi import read_usagi


@pytest.mark.parametrize(("written", "year"), [("1700000000000", 2023), ("1700000000000.0", 2023), ("0", None)])
def test_a_mapping_keeps_its_time_through_a_column_of_floats(written, year):
    cells = pa.table({"sourceCode": ["17"], "conceptId": ["101.0"], "statusSetOn": [written]})
    [decision], _ = read_usagi(Table(cells, Reading()), "usagi.csv", built_in("omop"), None)
    assert (decision.target, decision.time and decision.time.year) == ("101", year)
