"""The fast ways with dates agree with the exact one."""

import random
from datetime import date

import numpy as np
import pyarrow as pa
import pytest

from harmolog.primitives.engine.conversion import convert
from harmolog.primitives.engine.days import days_of, plain_dates, written_dates
from harmolog.primitives.standards.standard import Attribute


@pytest.mark.parametrize("keeps_time", [False, True])
def test_a_plain_date_is_written_as_convert_writes_it(keeps_time):
    draw, attribute = random.Random(0), Attribute(name="on", type="date", keeps_time=keeps_time)
    times = ("", "T08:30:00", " 23:59:59.25", "T00:00:00Z", "T12:00:00-05:00", "T24:00:00", " 8:30", "T10:61:00")
    texts = [
        f"{draw.randint(1500, 2300)}-{draw.randint(0, 13):02}-{draw.randint(0, 32):02}{draw.choice(times)}"
        for _ in range(2000)
    ]
    plain = pa.array(texts).filter(plain_dates(pa.array(texts)))
    assert len(plain) > 500
    assert written_dates(plain, keeps_time=keeps_time).to_pylist() == [
        convert(t, attribute, None).text for t in plain.to_pylist()
    ]


def test_a_date_keeps_the_time_that_it_has_and_gains_none():
    attribute = Attribute(name="on", type="date", keeps_time=True)
    written = {
        "3 Feb 2001 8:05 pm": "2001-02-03 20:05:00",
        "2001-02-03": "2001-02-03",
        "2001": "2001",
        "2001-02-03 25:00": None,
    }
    assert {text: convert(text, attribute, None).text for text in written} == written


def test_days_count_from_1970():
    days = days_of(pa.array(["1970-01-02 23:00:00", "1960", "2000-02", ""]))
    assert days[:3].tolist() == [
        (day - date(1970, 1, 1)).days for day in (date(1970, 1, 2), date(1960, 1, 1), date(2000, 2, 1))
    ]
    assert np.isnan(days[3])
