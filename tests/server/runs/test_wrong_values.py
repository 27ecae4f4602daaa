"""Tables that once gave a wrong value, or lost a column, with no question. Each stands beside its clean twin."""

import json

import pytest

from harmolog.server.door.files import File
from tests.server.runs.deliveries import deliver, questions, text

FIELDS = [
    {"name": "hba1c", "type": "number", "description": "HbA1c (%)"},
    {"name": "platelets", "type": "number", "description": "Platelet count (10^9/L)"},
    {"name": "death_date", "type": "date"},
]
# By a header, its faulty cells and its clean ones.
FOR_GDC = {
    "weight (kg)": ("154 180 171 165", "70 82 78 75"),
    "percent_tumor_nuclei": ("0.8 80 65 90", "85 80 65 90"),
    "days_to_last_follow_up": ("365 1.200 820 950", "365 1200 820 950"),
    "days_to_recurrence": ("4.2 3.5 12.1 8.7", "42 35 121 87"),
    "patient_id": ("A-1 A-2 A-3 Mean", "A-1 A-2 A-3 A-4"),
}
FOR_FIELDS = {
    "hba1c": ("48 53 42 64", "6.5 7.0 6.0 8.0"),
    "platelets": ("250000 180000 320000 210000", "250 180 320 210"),
    "death_date": ("2021-02-03 2099-12-31 2020-01-05 2019-07-08", "2021-02-03 2022-12-31 2020-01-05 2019-07-08"),
}


def rows(columns):
    return [dict(zip(columns, row, strict=True)) for row in zip(*map(str.split, columns.values()), strict=True)]


@pytest.mark.parametrize("columns", [FOR_GDC, FOR_FIELDS])
def test_numbers_and_dates_that_are_not_what_their_header_says(curator, columns):
    target = File(name="s.json", text=json.dumps({"fields": FIELDS})) if columns is FOR_FIELDS else None
    faulty, clean = (
        curator.run(text(rows({k: v[side] for k, v in columns.items()})), target_file=target, fresh=True)
        for side in (0, 1)
    )
    assert {d.column.replace("submitter", "patient") for d in questions(faulty)} == set(columns)
    assert questions(clean) == []


def test_a_header_may_explain_its_codes_or_list_its_values(curator):
    clear = {"Sex (1=F, 2=M)": "1 2", "Prior malignancy 0=no 1=yes": "1 0", "Vital status (alive/dead)": "dead alive"}
    view = deliver(curator, rows(clear | {"ECOG (1=fully active, 2=restricted)": "1 2", "RACE_CD": "1 2"}))
    assert {d.column[:4] for d in questions(view)} == {"ECOG", "RACE"}
    assert [curator.output(view)[name][0] for name in ("gender", "prior_malignancy")] == ["female", "yes"]
