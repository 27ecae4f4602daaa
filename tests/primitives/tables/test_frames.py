import numpy as np
import pandas as pd

from harmolog.primitives.tables.frames import from_frame, to_frame


def test_a_frame_of_any_types_becomes_text():
    columns = {
        "71": [71.0, np.nan],
        "5": pd.array([5, None], "Int64"),
        "true": pd.array([True, None], "boolean"),
        "NA": pd.Categorical(["NA", None]),
        "2020-03-04": pd.to_datetime(["2020-03-04", None]),
        "2020-03": pd.PeriodIndex(["2020-03", None], freq="M"),
        "(40.0, 50.0]": pd.cut([45, np.nan], [40, 50]),
        "0012": pd.array(["0012", None], object),
        str(10**30): [10**30, None],
    }
    rows = from_frame(pd.DataFrame(columns)).cells.to_pylist()
    assert rows == [{name: name for name in columns}, dict.fromkeys(columns, "")]


def test_mixed_values_and_equal_labels_survive_and_come_back():
    cells = from_frame(pd.DataFrame([["x", 1, 2], [2.0, 3, 4]], columns=["a", "a", 0])).cells
    assert to_frame(cells).to_dict("list") == {"a": ["x", "2"], "a (2)": ["1", "3"], "0": ["2", "4"]}
