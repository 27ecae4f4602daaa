import csv
import io
import random

import openpyxl
import pytest

from harmolog.primitives import InputError
from harmolog.primitives.standards.load import load_standard
from harmolog.server.door.files import File
from tests.shared_data import shared

CLEAN = """variable,label,type,unit,values
pid,Participant,text,,
sex,Sex at birth,category,,1=Male; 2=Female
weight,Body weight,number,kg,30-200
"""
SEXES = {"1": "Male", "2": "Female"}


def said(attribute):
    return attribute.model_dump(exclude_defaults=True, exclude={"name", "description"})


def table(*rows):
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue()


@pytest.fixture
def variable(load):
    def variable(type="", values="", unit="", label="Something"):
        rows = [("variable", "label", "type", "unit", "values"), ("pid", "Participant", "text", "", "")]
        return load(table(*rows, ("x", label, type, unit, values))).attribute("x")

    return variable


def test_s1_each_row_is_an_attribute(load):
    assert {attribute.name: said(attribute) for attribute in load(CLEAN).attributes} == {
        "pid": {"type": "text", "identifier": True},
        "sex": {"type": "category", "values": ("1", "2"), "labels": SEXES},
        "weight": {"type": "number", "unit": "kg", "minimum": 30, "maximum": 200},
    }


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace("variable,label,type,unit,values", header)
        for header in (
            "Variable Name,Variable Label,Data Type,Units,Permissible Values",
            "FIELD,DESCRIPTION,FORMAT,UOM,CODING",
            "Column name,Question text,Class,Unit of measurement,Codes / Range",
            "Name,Definition,Type,Unit (if any),Value labels",
            "Data element,Meaning,Variable type,Units,Response options",
            "VARNAME,VARDESC,TYPE,UNITS,VALUES",
            "Merkmal,Bezeichnung,Typ,Einheit,Kodierung",
        )
    ]
    + [
        "No.,Variable,Label,Type,Unit,Codes,Min,Max,Normal range,Notes\n1,pid,Participant,Char,-,,,,,\n"
        "2,sex,Sex at birth,Num,n/a,1=Male; 2=Female,,,,self-reported\n3,weight,Body weight,Num,kg,,30,200,50-90,\n",
        "Variable,Label,Type,Unit,Values\nBaseline visit,,,,\npid,Participant,text,,\nsex,Sex at birth,,,1=Male\n"
        ",,,,2=Female\n,,,,\nMEASURES,,,,\nweight,Body weight,numeric,kg,30 to 200\n* Weighed without shoes.,,,,\n",
        "Variable,Label,Type,Unit,Code,Meaning\npid,Participant,text,,,\nsex,Sex at birth,numeric,,1,Male\n"
        ",,,,2,Female\nweight,Body weight,numeric,kg,30-200,\n",
        "Variable,Description,Unit,Value,Value label\npid,Participant,,,\nsex,Sex at birth,,1,Male\n"
        "sex,Sex at birth,,2,Female\nweight,Body weight,kg,30-200,\n",
        "Variable,Label,Code,Unit\npid,Participant,,\nsex,Sex at birth,,\n,Male,1,\n,Female,2,\n"
        "weight,Body weight,30-200,kg\n",
        'Variable,Label,Type,Codes,Code labels\npid,Participant,text,,\nsex,Sex at birth,int,"1\n2","Male\nFemale"\n'
        "weight,Body weight,float,30-200 kg,\n",
        "Study 12: data dictionary,,,,\nVersion 3,,,,\n,,,,\n" + CLEAN,
        CLEAN.replace("; ", " | ").replace(",", ";"),
    ],
)
def test_however_it_is_laid_out_it_says_the_same(load, text):
    assert load(text).attributes == load(CLEAN).attributes


def test_a_workbook_with_a_title_and_merged_cells(load, tmp_path):
    book = openpyxl.Workbook()
    for row in (
        ["Codebook of the weight study"],
        [],
        ["Variable", "Label", "Type", "Unit", "Value", "Meaning"],
        ["Demographics"],
        ["pid", "Participant", "text"],
        ["sex", "Sex at birth", "categorical", None, 1, "Male"],
        [None, None, None, None, 2, "Female"],
        ["weight", "Body weight", "continuous", "kg", "30–200"],
    ):
        book.active.append(row)
    for cells in ("A1:F1", "A4:F4", "A6:A7", "B6:B7", "C6:C7"):
        book.active.merge_cells(cells)
    book.save(tmp_path / "book.xlsx")
    assert load_standard(tmp_path / "book.xlsx").attributes == load(CLEAN).attributes


def workbook(path, **sheets):
    book = openpyxl.Workbook(write_only=True)
    for name, text in sheets.items():
        sheet = book.create_sheet(name)
        for row in csv.reader(io.StringIO(text)):
            sheet.append(row)
    book.save(path / "book.xlsx")
    return load_standard(path / "book.xlsx")


def test_a_workbook_with_a_cover_and_its_codes_on_a_sheet_of_their_own(load, tmp_path):
    found = workbook(
        tmp_path,
        Readme="The weight study\nVersion 3",
        Intake="Variable,Label,Type,Code list\npid,Participant,text,\nsex,Sex at birth,integer,SEXES",
        Unused="",
        Visit="Variable,Label,Type,Unit,Range\nweight,Body weight,number,kg,30-200",
        Codes="Code list,Code,Label\nSEXES,1,Male\n,2,Female",
    )
    assert found.attributes == load(CLEAN).attributes


def test_a_workbook_that_starts_with_data_stays_a_table(tmp_path):
    found = workbook(tmp_path, Data="pid,sex,mass\nA,1,70\nB,2,60", Codebook=CLEAN)
    assert list(found.by_name) == ["pid", "sex", "mass"]


@pytest.mark.parametrize("type", ["", "categorical", "Num", "string"])
def test_codes_in_any_notation(variable, type):
    for cell in (
        *("1=Male; 2=Female", "1, Male | 2, Female", "1 = Male\n2 = Female", "1=Male, 2=Female", "1=Male 2=Female"),
        *("1: Male, 2: Female", "1 - Male; 2 - Female", "1-Male, 2-Female", "1. Male\n2. Female", "1) Male 2) Female"),
        *("(1) Male (2) Female", "Male (1), Female (2)", "Male=1, Female=2", "1=Male/2=Female", "1 Male\r\n2 Female"),
        *('{1: "Male", 2: "Female"}', "1 'Male' 2 'Female'", "1=Male;2=Female;", "1,Male|2,Female", "1 Male, 2 Female"),
        *("{1, Male}{2, Female}", "(1=Male, 2=Female)"),
    ):
        assert said(variable(type, cell)) == {"type": "category", "values": ("1", "2"), "labels": SEXES}, cell


@pytest.mark.parametrize(
    ("cell", "codes"),
    [
        ("1=Yes, current, 2=Yes, former, 0=No", {"1": "Yes, current", "2": "Yes, former", "0": "No"}),
        ("1= <=5 cm; 2= >5 cm", {"1": "<=5 cm", "2": ">5 cm"}),
        ("1=<50, 2=50-70, 3=>70", {"1": "<50", "2": "50-70", "3": ">70"}),
        ("M=Male, F=Female, -9=Unknown", {"M": "Male", "F": "Female", "-9": "Unknown"}),
        ("01, Lung, left | 02, Lung, right", {"01": "Lung, left", "02": "Lung, right"}),
        ("1, Stage 1 | 2, BMI = 30 or more", {"1": "Stage 1", "2": "BMI = 30 or more"}),
        ("0=No; 1=Yes; NA", {"0": "No", "1": "Yes", "NA": None}),
        ("Male, Female", {"Male": None, "Female": None}),
        ("Yes/No", {"Yes": None, "No": None}),
        ("0-4; 5-9; 10+", {"0-4": None, "5-9": None, "10+": None}),
        ("1 year; 2 years", {"1 year": None, "2 years": None}),
        ("I | II | III, or later", {"I": None, "II": None, "III, or later": None}),
        ("0, 1, 2", {"0": None, "1": None, "2": None}),
        ("1-3", {"1": None, "2": None, "3": None}),
    ],
)
def test_labels_and_plain_lists(variable, cell, codes):
    found = variable("category", cell)
    assert (found.type, {value: found.labels.get(value) for value in found.values}) == ("category", codes)


def test_any_labels_survive_any_separator(variable):
    draw = random.Random(1)
    words = ["Yes", "never", "18-30", "> 5", "left, upper", "(other)", "type 2", "n/a", "Größe", "don't know", "1st"]
    for _ in range(40):
        codes = {str(code): " ".join(draw.sample(words, 2)) for code in draw.sample(range(-9, 99), 4)}
        mark, separator = draw.choice(["=", " = ", ", ", ": "]), draw.choice(["; ", " | ", "\n"])
        assert variable("category", separator.join(map(mark.join, codes.items()))).labels == codes


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (
            ("integer", "0–120; 999=Unknown"),
            {"minimum": 0, "maximum": 120, "values": ("999",), "labels": {"999": "Unknown"}},
        ),
        (
            ("integer", "18-90 (-1=Refused)"),
            {"minimum": 18, "maximum": 90, "values": ("-1",), "labels": {"-1": "Refused"}},
        ),
        (("integer", "0-10; 0=No pain; 10=Worst pain"), {"minimum": 0, "maximum": 10}),
        (("integer", "> 0"), {"minimum": 1}),
        (("integer", "≥18 years"), {"minimum": 18, "unit": "years"}),
        (("integer", "[-5, 5]"), {"minimum": -5, "maximum": 5}),
        (("integer", ">= 1 and <= 9"), {"minimum": 1, "maximum": 9}),
        (("integer", "any whole number"), {}),
        (("number", "0,5 - 2,5"), {"type": "number", "minimum": 0.5, "maximum": 2.5}),
        (("numeric", "mg/dl"), {"type": "number", "unit": "mg/dL"}),
        (("", "", "", "Height (cm)"), {"type": "number", "unit": "cm"}),
        (
            ("numeric", "1=<50; 2=50+", "years"),
            {"type": "category", "values": ("1", "2"), "labels": {"1": "<50", "2": "50+"}},
        ),
        (("numeric", "", "", "Sex (1=Male, 2=Female)"), {"type": "category", "values": ("1", "2"), "labels": SEXES}),
        (("Yes/No",), {"type": "category", "values": ("Yes", "No")}),
        (("Y/N",), {"type": "category", "values": ("Y", "N")}),
        (("checkbox", "Tea; Coffee"), {"type": "category", "values": ("Tea", "Coffee"), "many": True}),
        (("integer, encoded value", "1-5"), {"minimum": 1, "maximum": 5}),
        (("Integer (years)",), {"unit": "years"}),
        (("integer", "0-100 (higher = better)"), {"minimum": 0, "maximum": 100}),
        (("text", "Name of hospital or clinic"), {"type": "text"}),
        (("boolean",), {"type": "category", "values": ("true", "false")}),
        (("varchar(20)", "e.g. A12, B7"), {"type": "text"}),
        (("text", "Free text, up to a page"), {"type": "text"}),
        (("categorical", "See appendix B"), {"type": "text"}),
        (("date",), {"type": "date"}),
        (("Date", "DD/MM/YYYY"), {"type": "date", "time_format": "%d/%m/%Y"}),
        (("date", "M/D/YYYY"), {"type": "date", "time_format": "%m/%d/%Y"}),
        (("date", "DD MMM YYYY"), {"type": "date", "time_format": "%d %b %Y"}),
        (("date", "MM/DD/YY"), {"type": "date", "time_format": "%m/%d/%y"}),
        (("date", "TT.MM.JJJJ"), {"type": "date", "time_format": "%d.%m.%Y"}),
        (("categorical", "Yes/No/N/A"), {"type": "category", "values": ("Yes", "No", "N/A")}),
        (("categorical", "Y/N/U"), {"type": "category", "values": ("Y", "N", "U")}),
        (("categorical", "1. Male 2. Female"), {"type": "category", "values": ("1", "2"), "labels": SEXES}),
        (("date/time", "", "yyyy-mm-dd hh:mm"), {"type": "date", "time_format": "%Y-%m-%d %H:%M"}),
    ],
)
def test_ranges_units_and_formats(variable, given, expected):
    assert said(variable(*given)) == {"type": "integer"} | expected


@pytest.mark.parametrize("form", ["Day/MM/YYYY", "YYYY-MM-DDThh:mm:ssZ", "YYYY-Www"])
def test_a_format_of_dates_is_read_whole_or_refused(variable, form):
    with pytest.raises(InputError, match="Variable 'x': Cannot read all of its format"):
        variable("date", form)
    assert said(variable("text", label=f"Written as {form}")) == {"type": "text"}


def test_a_name_above_its_codes_is_no_heading(load):
    standard = load("variable,label,type,values\npid,Participant,text,\nIntake,,,\nSex,,,\n,,,1=Male\n,,,2=Female\n")
    assert {attribute.name: attribute.labels for attribute in standard.attributes} == {"pid": {}, "Sex": SEXES}


def test_required_missing_codes_and_forms(load):
    standard = load(
        "Form,Variable,Type,Required,Missing codes\nintake,age,int,Yes,-9\nintake,seen,date,,\nexit,seen,date,no,\n"
    )
    assert [attribute.name for attribute in standard.attributes] == ["age", "intake.seen", "exit.seen"]
    assert said(standard.attributes[0]) == {
        "type": "integer",
        "required": True,
        "values": ("-9",),
        "labels": {"-9": "Missing"},
    }


@pytest.mark.parametrize(
    ("cells", "codes"),
    [
        (("999", "-1"), ("999",)),
        (("999.0", "-1.0"), ("999",)),
        (("\N{MINUS SIGN}9", "77"), ("-9",)),
        (("77=Refused; 99=Unknown", "77"), ("77", "99")),
        (("12", "0"), ()),
        (("12 (5%)", "9"), ()),
    ],
)
def test_a_column_headed_missing_gives_codes_only_where_it_counts_nothing(load, cells, codes):
    assert load("name,type,missing\nage,int,{}\nbmi,float,{}\n".format(*cells)).attribute("age").values == codes


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("2=Female", "1=Female"), "'sex'.*'1' stands for both 'Male' and 'Female'"),
        (CLEAN.replace("2=Female", "Female; 3=Other"), "'sex'.*Cannot tell what 'Female' allows"),
        (CLEAN.replace("30-200", "about 30 up"), "'weight'.*Cannot tell what"),
        (CLEAN.replace("30-200", '"0-1,000"'), "'1,000' is not plainly a number"),
        (CLEAN.replace("text", "blob"), "'pid'.*type 'blob' is not known"),
        (CLEAN + "weight,Weighed,date,,\n", "'weight'.*different types"),
        (
            "variable,field,type\nsex,SEX,text\nage,AGE,int\n",
            "which of 'variable', 'field' .* Head the column of names",
        ),
        ("label,type,values\nThe sex,category,1=Male; 2=Female\nThe age,number,\n", "which column holds"),
    ],
)
def test_what_is_in_doubt_is_named(load, text, message):
    with pytest.raises(InputError, match=message):
        load(text)


@pytest.mark.parametrize(
    "text",
    [
        "patient_id,variable,value,unit\nP1,weight,70,kg\nP1,height,180,cm\nP2,weight,64,kg\n",
        "name,type,description\nAnn Lee,inpatient,Fell at home\nBo Chen,outpatient,Routine visit\n",
        "subject,item,response,label\n1,q1,2,Often\n1,q2,1,Never\n2,q1,1,Never\n",
        "name,sex,age_group\nAnn,2=Female,30-39\nBo,1=Male,40-49\n",
    ],
)
def test_data_under_like_headers_stays_data(load, text):
    assert [attribute.name for attribute in load(text).attributes] == text.partition("\n")[0].split(",")


@pytest.mark.parametrize("name", ["cptac/krug.csv", "cptac/value-labels.csv", "omop/synthea/observations.csv"])
def test_public_tables_stay_data(name):
    path = shared(name)
    assert load_standard(path).attributes[0].name == path.read_text("utf-8-sig").partition(",")[0].strip('"')


def test_a_run_writes_the_codebooks_codes_and_units(curator):
    cohort = "pid,Sex,Weight (lb)\nA1,Female,150\nA2,Male,200\nA3,Female,125\n"
    view = curator.run(cohort, target_file=File(name="codebook.csv", text=CLEAN))
    assert (view.status, curator.output(view)) == (
        "done",
        {"pid": ["A1", "A2", "A3"], "sex": ["2", "1", "2"], "weight": ["68.0388555", "90.718474", "56.69904625"]},
    )
