"""An output validates against the standard that it was made for, by that standard's own rules."""

import json
import random
import warnings
from functools import partial

import pandas as pd
import pytest

from harmolog.primitives import InputError, match_values, materialize_mapping
from harmolog.server.door.files import File
from tests.primitives.standards.validators import frictionless_faults, json_schema_faults, redcap_faults
from tests.server.curator import decision


def field(name, validation="", low="", high="", kind="text", choices=""):
    return {
        "field_name": name,
        "form_name": "intake",
        "field_type": kind,
        "field_label": name,
        "select_choices_or_calculations": choices,
        "text_validation_type_or_show_slider_number": validation,
        "text_validation_min": low,
        "text_validation_max": high,
    }


REDCAP = [
    field("study_id"),
    field("count", "integer", "0", "50"),
    field("amount", "number"),
    field("reading", "number_1dp"),
    field("ratio", "number_2dp_comma_decimal"),
    field("day", "date_dmy", "2000-01-01", "2030-01-01"),
    field("moment", "datetime_mdy"),
    field("instant", "datetime_seconds_ymd"),
    field("clock", "time"),
    field("code", "zipcode"),
    field("contact", "email"),
    field("arm", kind="radio", choices="1, Placebo | 2, Active"),
    field("taken", kind="checkbox", choices="1, Tea | 2, Coffee"),
]
FRICTIONLESS = {
    "fields": [
        {"name": "study_id", "type": "string"},
        {"name": "count", "type": "integer", "constraints": {"minimum": 0, "maximum": 50}},
        {"name": "ratio", "type": "number", "decimalChar": ","},
        {"name": "never_filled", "type": "year"},
        {"name": "day", "type": "date", "format": "%d/%m/%Y", "constraints": {"minimum": "01/01/2000"}},
        {"name": "month", "type": "yearmonth"},
        {"name": "moment", "type": "datetime"},
        {"name": "clock", "type": "time"},
        {"name": "code", "type": "string", "constraints": {"pattern": "[0-9]+|X", "minLength": 5, "maxLength": 5}},
        {"name": "contact", "type": "string", "format": "email"},
        {"name": "arm", "type": "string", "constraints": {"enum": ["Placebo", "Active", "Other"], "minLength": 6}},
    ]
}
JSON_SCHEMA = {
    "additionalProperties": False,
    "properties": {
        "study_id": {"type": "string"},
        "count": {"allOf": [{"type": "integer", "maximum": 50}, {"maximum": 900, "not": {"const": 0}}]},
        "reading": {"type": "number", "multipleOf": 0.1, "exclusiveMinimum": 0},
        "amount": {"oneOf": [{"type": "number", "maximum": 10}, {"type": "number", "minimum": 5}]},
        "day": {"type": "string", "format": "date"},
        "zoned": {"type": "string", "format": "date-time"},
        "code": {"type": "string", "pattern": "^[0-9]+$", "not": {"maxLength": 4}},
        "contact": {"type": "string", "format": "email"},
        "arm": {"type": "string", "enum": ["Placebo", "Active", "Other"], "not": {"const": "Other"}},
    },
}
TARGETS = {
    "redcap": (REDCAP, [each["field_name"] for each in REDCAP], partial(redcap_faults, REDCAP)),
    "frictionless": (
        FRICTIONLESS,
        [f["name"] for f in FRICTIONLESS["fields"]],
        partial(frictionless_faults, FRICTIONLESS),
    ),
    "json-schema": (JSON_SCHEMA, list(JSON_SCHEMA["properties"]), partial(json_schema_faults, JSON_SCHEMA)),
}
CLEAN = {
    "count": lambda draw: str(draw.randint(1, 50)),
    "amount": lambda draw: f"{draw.uniform(11, 30):.2f}",
    "reading": lambda draw: f"{draw.randint(300, 990) / 10:g}",
    "ratio": lambda draw: f"{draw.randint(1, 300) / 100:g}",
    "day": lambda draw: f"{draw.randint(1, 28)} Mar {draw.randint(2001, 2029)}",
    "month": lambda draw: f"2019-{draw.randint(1, 12):02}",
    "moment": lambda draw: f"2022-08-{draw.randint(10, 31)} {draw.randint(1, 12)}:{draw.randint(10, 59)} PM",
    "instant": lambda draw: f"2022-08-09T07:15:{draw.randint(10, 59)}",
    "zoned": lambda draw: f"2022-08-09 07:{draw.randint(10, 59)}{draw.choice(['Z', '+02:00', ' UTC'])}",
    "clock": lambda draw: f"{draw.randint(0, 23)}:{draw.randint(10, 59)}",
    "code": lambda draw: f"{draw.randint(0, 99999):05}",
    "contact": lambda draw: f"nurse{draw.randint(1, 99)}@example.org",
    "arm": lambda draw: draw.choice(["Placebo", "active"]),
}
ODD = [
    *("0", "7", "-3", "51", "007", "5.", ".5", "+4", "1e3", "12.345", "3,5", "Other", "NA", "X", "x@y", " 12345"),
    *("1999", "2021-07", "1987-06-05", "2021-02-30", "31/12/2040", "2021-07-04", "2021-07-04 25:00", "13:00 PM"),
    *("2021-07-04T10:00:00.250-05:00", "2021-07-04 10:00:59", "24:00", "9:5", "bed 4 10:00"),
]
each_target = pytest.mark.parametrize("target", TARGETS)


def source(names, seed, rows, odd):
    draw = random.Random(seed)
    columns = {"study_id": [f"S{row}" for row in range(rows)]}
    for name in filter(CLEAN.get, names):
        columns[name] = [draw.choice(ODD) if draw.random() < odd else CLEAN[name](draw) for _ in range(rows)]
    return pd.DataFrame(dict(draw.sample(list(columns.items()), len(columns))))


def harmonized(frame, standard, *, suggested=False):
    mapping = match_values(frame, standard, {name: name for name in frame})
    if suggested:
        mapping.loc[mapping.status == "open", "target"] = mapping.suggestion
    with warnings.catch_warnings(action="ignore"):
        return materialize_mapping(frame, mapping, standard)


@each_target
@pytest.mark.parametrize("seed", range(4))
def test_whatever_the_cells_the_output_validates(load, target, seed):
    document, names, faults = TARGETS[target]
    # Enough distinct values for the engine's fast path, on every other seed.
    frame = source(names, seed, rows=500 if seed % 2 else 60, odd=0.4)
    output = harmonized(frame, load(document), suggested=seed > 1)
    assert faults(output.to_csv(index=False)) == []
    assert faults(frame.to_csv(index=False))
    assert ((output[list(frame)] != "") | frame.isin(ODD)).all(axis=None)


@each_target
def test_a_clean_table_asks_nothing_and_loses_no_cell(load, target):
    document, names, faults = TARGETS[target]
    frame = source(names, 1, rows=300, odd=0)
    output = harmonized(frame, load(document))
    assert (output.attrs["open"], faults(output.to_csv(index=False))) == ([], [])
    assert (output[list(frame)] != "").all(axis=None)


def run(curator, document, tables, answers=""):
    return curator.run(tables, answers, target_file=File(name="target.json", text=json.dumps(document)))


def test_s3_a_run_writes_what_redcap_imports(curator):
    table = "moment,reading,study_id,day\n2022-01-09 4:05 pm,37,a,2012-11-20\n2022-02-10T08:30,36.60,b,3 May 2011\n"
    view = run(curator, REDCAP, table)
    assert view.status == "done"
    assert curator.export(view).decode().splitlines() == [
        "study_id,reading,day,moment",
        "a,37.0,2012-11-20,2022-01-09 16:05",
        "b,36.6,2011-05-03,2022-02-10 08:30",
    ]


def test_s3_what_redcap_would_refuse_is_asked_with_its_cause(curator):
    table = (
        "study_id,reading,day,moment,code\na,36.65,2012-11,2022-01-09,1234\nb,37.1,1987-06-05,2022-01-09 10:00,02139\n"
    )
    view = run(curator, REDCAP, table, "".join(f"column,{name},,{name}\n" for name in table.split("\n")[0].split(",")))
    causes = {
        None: "decimal",
        "2012-11": "whole date",
        "1987-06-05": "before 2000",
        "2022-01-09": "time of day",
        "1234": "zipcode",
    }
    asked = {question.value: question for question in view.decisions if question.status == "open"}
    assert asked.keys() == causes.keys()
    assert all(cause in asked[value].reason for value, cause in causes.items())
    assert redcap_faults(REDCAP, curator.export(view).decode()) == []
    with pytest.raises(InputError, match="zipcode"):
        curator.answer(view, "value,code,1234,234\n")
    output = curator.output(curator.answer(view, "value,code,1234,01234\nrounding,reading,,nearest\n"))
    assert (output["code"], output["reading"]) == (["01234", "02139"], ["36.7", "37.1"])


def test_s2_a_forbidden_value_is_asked_about_and_cannot_be_given(curator):
    view = run(curator, JSON_SCHEMA, "study_id,arm\na,Active\nb,Other\nc,Placebo\nd,Active\n", "column,arm,,arm\n")
    assert (view.status, curator.output(view)["arm"]) == ("draft", ["Active", "", "Placebo", "Active"])
    with pytest.raises(InputError, match="no permissible value 'Other'"):
        curator.answer(view, "value,arm,Other,Other\n")


def test_an_answer_may_be_written_in_the_standards_own_format(curator):
    view = run(
        curator, FRICTIONLESS, "day,ratio\n2012-11,half\n2012-11-05,2\n", "column,day,,day\ncolumn,ratio,,ratio\n"
    )
    done = curator.answer(view, 'value,day,2012-11,01/11/2012\nvalue,ratio,half,"0,5"\n')
    output = curator.output(done)
    assert (done.status, output["day"], output["ratio"]) == ("done", ["01/11/2012", "05/11/2012"], ["0,5", "2"])
    assert curator.explain(done, "never_filled", row=1).result == ""
    assert curator.do("report", run=done.run).content
    assert curator.do("verify").faults == []


def test_a_converted_number_is_rounded_to_the_standards_decimals(curator):
    dictionary = [field("study_id"), field("weight_kg", "number_1dp")]
    view = run(curator, dictionary, "study_id,w\na,150\nb,201.5\n", "column,w,,weight_kg\nunit,w,,lb\n")
    assert (view.status, curator.output(view)["weight_kg"]) == ("done", ["68.0", "91.4"])


@each_target
def test_stacked_tables_get_no_column_that_the_standard_lacks(curator, target):
    document, _, faults = TARGETS[target]
    view = run(
        curator, document, {"north": "count,study_id\n3,a\n4,b\n", "south": "study_id\nc\nd\n"}, "column,count,,count\n"
    )
    assert faults(curator.export(view).decode()) == []
    assert curator.explain(view, "study_id", row=3).sources[0].dataset == "south"


def test_an_identifier_that_breaks_its_pattern_is_asked_about(curator):
    schema = {"properties": {"patient_id": {"type": "string", "pattern": "^P[0-9]+$"}}}
    view = run(curator, schema, "patient_id\nP1\nP2 \nP3\n")
    assert decision(view, "value", "patient_id").candidates[0].target == "P2"
    assert run(curator, schema, {"twin": "patient_id\nP7\nP8\nP9\n"}).status == "done"
    with pytest.raises(InputError, match=r"20,001 distinct values .* transform"):
        run(curator, schema, {"large": "patient_id\n" + "".join(f"Q{n}\n" for n in range(20_001))})
