import pytest

from harmolog.primitives.units.times import parse_time, read_time, write_time

MINUTES, ISO = "%Y-%m-%d %H:%M", "%Y-%m-%dT%H:%M:%S[.%f][%z]"


@pytest.mark.parametrize(
    ("text", "form", "written"),
    [
        ("03/04/2021 12:05 am", MINUTES, "2021-04-03 00:05"),
        ("03APR2021:12:05:59", MINUTES, "2021-04-03 12:05"),
        ("2021-04-03 7:05", ISO, "2021-04-03T07:05:00"),
        ("2021-04-03T07:05:01.25+0530", ISO, "2021-04-03T07:05:01.250000+05:30"),
        ("2021-04-03 07:05 UTC", "%Y-%m-%dT%H:%M:%S%z", "2021-04-03T07:05:00Z"),
        ("2021-04-03 07:05Z", "%m/%d/%Y", "04/03/2021"),
        ("Apr 2021", "%Y-%m", "2021-04"),
        ("12:30 PM", "%H:%M:%S", "12:30:00"),
    ],
)
def test_a_moment_is_written_in_the_format_and_read_back(text, form, written):
    assert write_time(parse_time(text, "day-first", form), form) == written
    assert write_time(read_time(written, form), form) == written


@pytest.mark.parametrize(
    ("text", "form", "fault"),
    [
        ("2021", "%Y-%m", "no_day"),
        ("2021-04", "%Y-%m-%d", "no_day"),
        ("2021-04-03", MINUTES, "no_time"),
        ("2021-04-03 07:05", "%Y-%m-%dT%H:%M:%S%z", "no_zone"),
        ("2021-04-03 07:05+02:00", MINUTES, "has_zone"),
        ("03/04/2021 07:05", MINUTES, "ambiguous_date"),
        ("13:00 pm", "%H:%M", "not_a_time"),
        ("24:00", "%H:%M", "not_a_time"),
        ("room 2 10:00", "%H:%M", "not_a_time"),
    ],
)
def test_nothing_is_invented(text, form, fault):
    assert parse_time(text, None, form) == fault
