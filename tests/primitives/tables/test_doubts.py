import datetime as dt

import openpyxl
import pytest

from harmolog.primitives.tables import doubts
from harmolog.primitives.tables.read import read_table
from harmolog.primitives.tables.table import Reading
from tests.primitives.tables.saving import saved


def doubts_of_sheet(folder, cells, percent=()):
    workbook = openpyxl.Workbook()
    for cell in ["x", *cells]:
        workbook.active.append([cell])
    for index in percent:
        workbook.active.cell(index + 2, 1).number_format = "0%"
    workbook.save(folder / "t.xlsx")
    return read_table(folder / "t.xlsx").doubts


def test_r7_a_point_before_three_digits_is_doubted_beside_decimal_commas(tmp_path):
    table = read_table(saved(tmp_path, "platelets;hb\n250.000;13,5\n980;12\nn.a.;9,8\n"))
    (doubt,) = table.doubts
    assert table.notes[-1] == f"{doubt.cause} In doubt: 'platelets'."
    assert (doubt.column, doubt.choices) == ("platelets", ("thousands", "decimals"))
    assert doubt.readings == {"250.000": ("250000", "250.000")}
    assert "'hb'" in doubt.cause


@pytest.mark.parametrize(
    "text",
    [
        "density;hb\n1.025;13.5\n1.010;12.1\n",
        "ratio;hb\n1.025;13,5\n0.980;12,1\n",
        "density;site\n1.025;Lung, NOS\n1.010;Skin\n",
    ],
)
def test_r7_a_point_that_can_only_be_decimal_is_not_doubted(tmp_path, text):
    assert read_table(saved(tmp_path, text)).doubts == ()


def test_r12_percentages_among_bare_numbers_are_doubted(tmp_path):
    (doubt,) = doubts_of_sheet(tmp_path, [0.07, 60, "NA", 0], percent=[0])
    assert doubt.readings == {"0.07": ("7", "0.07", "0.07"), "60": ("60", "0.6", "60")}
    assert doubts_of_sheet(tmp_path, [0.07, 0.6, "NA", 0], percent=[0, 1]) == ()
    assert doubts_of_sheet(tmp_path, [7, 60]) == ()


def test_r12_dates_are_doubted_where_only_the_early_days_became_dates(tmp_path):
    early = [dt.date(2021, 3, 4), dt.date(2021, 5, 5)]
    (doubt,) = doubts_of_sheet(tmp_path, [*early, "25/04/2021"])
    assert doubt.readings == {"2021-03-04": ("2021-04-03", "2021-03-04")}
    assert doubts_of_sheet(tmp_path, [*early, "unknown"]) == ()
    assert doubts_of_sheet(tmp_path, [*early, dt.date(2021, 4, 26), "25/04/2021"]) == ()


def test_only_the_accents_that_came_from_the_file_are_doubted(tmp_path):
    path = saved(tmp_path, "dx,sex\nMénière,2\nGout,2\n".encode("cp1252"))
    (doubt,) = read_table(path, Reading(labels={"sex": {"2": "féminin"}})).doubts
    assert (doubt.column, list(doubt.readings), doubt.choices[0], doubt.every_cell) == (
        "dx",
        ["Ménière"],
        "cp1252",
        False,
    )


def test_too_many_texts_put_the_whole_column_in_doubt(tmp_path):
    text = "note\n" + "".join(f"né {number}\n" for number in range(doubts.MAX_TEXTS + 5))
    (doubt,) = read_table(saved(tmp_path, text.encode("cp1252"))).doubts
    assert (doubt.every_cell, len(doubt.readings)) == (True, doubts.MAX_TEXTS)
