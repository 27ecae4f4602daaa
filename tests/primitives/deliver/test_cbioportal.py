import random

import pyarrow as pa
import pytest

from harmolog.primitives import InputError
from harmolog.primitives.deliver.cbioportal import Study, cbioportal_files
from harmolog.primitives.standards.gdc import gdc
from harmolog.primitives.standards.standard import Attribute
from harmolog.primitives.tables.read import read_table
from harmolog.primitives.tables.table import Reading
from tests.primitives.deliver.cbioportal_format import meta, valid_study

STUDY = Study("trial", "mixed", "A trial", "Of\nsomething.")


def export(columns, **own):
    """A column's attribute is given by its fields, or else is GDC's, or else text."""
    attributes = gdc().by_name | {name: Attribute(name=name, **fields) for name, fields in own.items()}
    return cbioportal_files(pa.table(columns), attributes, STUDY)


def study(columns, **own):
    return valid_study(export(columns, **own)[0])


def test_gdcs_survival_and_age_are_in_the_portals_coding():
    columns = {
        "submitter_id": list("ABCDE"),
        "vital_status": ["Dead", "Alive", "Dead", "Not Reported", "Alive"],
        "days_to_death": ["+487", "", "", "", ""],
        "days_to_last_follow_up": ["400", "1461", "90", "10", "-3"],
        "age_at_diagnosis": ["22280", "22200", "", "32872", "365"],
        "primary_site": ["Kidney"] * 5,
    }
    files, notes = export(columns)
    patients, samples = valid_study(files)
    assert patients["OS_STATUS"] == ["1:DECEASED", "0:LIVING", "1:DECEASED", "", "0:LIVING"]
    assert patients["OS_MONTHS"] == ["16", "48", "", "", ""]
    assert patients["AGE"] == ["61", "60", "", "90", "1"]
    assert patients["VITAL_STATUS"] == columns["vital_status"]
    assert samples == {"PATIENT_ID": list("ABCDE"), "SAMPLE_ID": list("ABCDE"), "PRIMARY_SITE": ["Kidney"] * 5}
    assert any("OS_MONTHS is unknown for 2 patients" in note for note in notes)


def test_a_column_that_differs_among_a_patients_samples_is_theirs():
    patients, samples = study(
        {
            "sample_id": ["s1", "s2", "s3"],
            "patient_id": ["A", "B", "A"],
            "gender": ["", "male", "female"],
            "smoker": ["no", "yes", "no"],
            "purity_note": ["high", "low", ""],
        }
    )
    assert patients == {"PATIENT_ID": ["A", "B"], "GENDER": ["female", "male"], "SMOKER": ["no", "yes"]}
    assert samples == {
        "PATIENT_ID": ["A", "B", "A"],
        "SAMPLE_ID": ["s1", "s2", "s3"],
        "PURITY_NOTE": ["high", "low", ""],
    }


def test_samples_with_no_id_are_numbered_only_where_a_patient_has_several():
    columns = {"submitter_id": ["A", "B", "A"], "tumor_grade": ["G1", "G2", ""]}
    patients, samples = study(columns | {"tissue_type": ["Tumor", "Tumor", "Normal"]})
    assert (patients["TUMOR_GRADE"], samples["SAMPLE_ID"]) == (["G1", "G2"], ["A-1", "B-1", "A-2"])
    assert study(columns | {"tissue_type": ["Tumor", "Tumor", ""]})[1]["SAMPLE_ID"] == ["A", "B"]


def test_a_studys_own_codes_units_and_names():
    patients, _ = study(
        {
            "pid": ["A", "B"],
            "os_status": ["2", "1"],
            "os_days": ["30", "999"],
            "dfs_status": ["0", "1"],
            "age": ["<50", "50+"],
            "mutation count": ["3", "4"],
            "dose": ["0,5", ""],
        },
        pid={"type": "text", "identifier": True},
        os_status={"type": "category", "values": ("1", "2"), "labels": {"1": "Dead", "2": "Alive"}},
        os_days={"type": "integer", "unit": "days", "values": ("999",), "labels": {"999": "Lost"}},
        dose={"type": "number", "decimal_mark": ","},
    )
    assert patients == {
        "PATIENT_ID": ["A", "B"],
        "OS_STATUS": ["0:LIVING", "1:DECEASED"],
        "OS_MONTHS": ["0.99", ""],
        "OS_STATUS_AS_GIVEN": ["Alive", "Dead"],
        "OS_DAYS": ["30", ""],
        "OS_DAYS_MISSING": ["", "Lost"],
        "DFS_STATUS_AS_GIVEN": ["0", "1"],
        "AGE_AS_GIVEN": ["<50", "50+"],
        "MUTATION_COUNT_AS_GIVEN": ["3", "4"],
        "DOSE": ["0.5", ""],
    }


def test_a_table_in_the_portals_coding_stays_as_it_is():
    columns = {
        "PATIENT_ID": ["A", "B"],
        "OS_STATUS": ["1:DECEASED", "NA"],
        "OS_MONTHS": ["1.125", "NA"],
        "AGE": ["61.5", "7"],
    }
    assert (
        study(columns, OS_MONTHS={"type": "number", "unit": "months", "values": ("NA",)}, AGE={"type": "number"})[0]
        == columns
    )


@pytest.mark.parametrize("seed", range(5))
def test_the_files_read_back_to_the_same_table(tmp_path, seed):
    draw = random.Random(seed)
    texts = ["", "NA", "a, b", 'a 5" mass', "#1", "Größe", "0012", "x;y", "=1+1"]
    columns = {"patient_id": [f"P{n}" for n in range(12)]} | {f"c{i}": draw.choices(texts, k=12) for i in range(seed)}
    files, _ = export(columns)
    valid_study(files)
    (tmp_path / "data.txt").write_bytes(files["data_clinical_patient.txt"])
    assert read_table(tmp_path / "data.txt").cells.to_pydict() == {name.upper(): c for name, c in columns.items()}


def test_quotes_are_ordinary_characters_as_they_are_to_the_portal(tmp_path):
    columns = {"PATIENT_ID": ["A", "B"], "REMARK": ['"quoted"', '"open']}
    (tmp_path / "data.txt").write_bytes(export(columns)[0]["data_clinical_patient.txt"])
    assert read_table(tmp_path / "data.txt", Reading(quoted=False)).cells.to_pydict() == columns


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"gender": ["male"]}, "needs an id for each patient"),
        ({"submitter_id": ["A", "B 2", "C/3"]}, "others than letters.* in 2 rows, first in row 2"),
        ({"submitter_id": ["A", ""]}, "submitter_id is empty or NA in 1 row"),
        ({"submitter_id": ["A", "B", "A"], "gender": ["male", "", "female"]}, "1 patient disagree on gender.*1 and 3"),
        ({"submitter_id": ["A", "B"], "sample_id": ["s", "s"]}, "1 sample disagree on submitter_id"),
        ({"submitter_id": ["A"], "remark": ["two\nlines"]}, "remark holds a tab or a line break"),
        ({"submitter_id": ["A"], "gene": ["4-Oct"]}, "gene looks like a date"),
        ({"submitter_id": ["A"], "a b": ["1"], "A_B": ["2"]}, "both 'a b' and 'A_B' would be named A_B"),
    ],
)
def test_what_cannot_be_exported_rightly_is_refused_with_its_cause(columns, message):
    with pytest.raises(InputError, match=message):
        export(columns)


def test_the_command_writes_the_folder_whole_and_records_it(curator, harmolog, tmp_path):
    answers = "column,id,,submitter_id\ncolumn,status,,vital_status\ncolumn,death,,days_to_death\nunit,death,,days\n"
    view = curator.run({"Kidney 2": "id,status,death\nA,Dead,487\nB,Alive,\n"}, answers, method="lexical")
    harmolog("export", view.run, "--format", "cbioportal", "-o", "study", "--cancer-type", "ccrcc")
    assert "lower-case" in harmolog.refusal(
        "export", view.run, "--format", "cbioportal", "-o", "study", "--study", "A b"
    )
    files = {path.name: path.read_bytes() for path in (tmp_path / "study").iterdir()}
    assert valid_study(files)[0]["OS_MONTHS"] == ["16", ""]
    assert (
        meta(files["meta_study.txt"]).items()
        > {"cancer_study_identifier": "kidney_2", "type_of_cancer": "ccrcc"}.items()
    )
    assert "exported it as cbioportal" in curator.do("run_history", run=view.run).model_dump_json()
