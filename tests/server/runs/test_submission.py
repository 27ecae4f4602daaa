import csv
import hashlib
import io
import json
import shutil

import frictionless
import pytest

from harmolog.lineage.errors import Erased
from harmolog.primitives.applying import apply_spec
from harmolog.primitives.engine.spec import parse_spec
from harmolog.primitives.errors import InputError
from harmolog.server.door.files import File
from tests.gdc_validator import Dictionary, read_folder
from tests.server.curator import decision
from tests.shared_data import shared
from tests.zips import unzipped

COHORT = """case,sex,grade,tissue
P1,female,G1,Tumor
P2,male,G2,Tumor
P1,,,Normal
P3,,,Normal
"""
COLUMNS = "column,case,,submitter_id\ncolumn,sex,,gender\ncolumn,grade,,tumor_grade\ncolumn,tissue,,tissue_type\n"
UNREPORTED = [
    *("disease_type", "primary_site", "ethnicity", "gender", "race", "vital_status", "morphology", "primary_diagnosis"),
    *("site_of_resection_or_biopsy", "tissue_or_organ_of_origin"),
    *("preservation_method", "specimen_type", "tumor_descriptor"),
]
OTHERS = {"projects.code": "TEST-1", "age_at_diagnosis": "null", "diagnosis_is_primary_disease": "true"}
DEFAULTS = "".join(
    f"default,{name},,{text}\n" for name, text in (dict.fromkeys(UNREPORTED, "not reported") | OTHERS).items()
)
ANSWERS = f"{COLUMNS}identifier,case,,keep\n{DEFAULTS}"


def submit(curator, table=COHORT, answers=ANSWERS, **fields):
    return curator.run(table, answers, submission=True, method="lexical", **fields)


def questions(view):
    return [d for d in view.decisions if d.status == "open"]


def column(curator, view, table, name):
    return curator.output(view, table=table)[name]


def saved(curator, view, folder):
    curator.do("export", run=view.run, format="submission").save(folder)
    return folder


def answer_with_first_candidates(curator, view):
    for _ in range(8):
        rows = [
            {name: getattr(q, name) or "" for name in ("kind", "dataset", "column", "value", "attribute")}
            | {"target": q.candidates[0].target}
            for q in questions(view)
        ]
        view = curator.do("answer", run=view.run, answers=rows) if rows else view
    return view


def replayed(curator, view, folder, **sources):
    for name, text in sources.items():
        (folder / f"{name}.csv").write_text(text)
    spec, paths = parse_spec(curator.export(view, "spec")), [folder / f"{name}.csv" for name in sources]
    done = apply_spec(spec, paths, list(sources), folder / "again", partial=False, for_spreadsheet=False)
    return done, {path.name: path.read_bytes() for path in (folder / "again").iterdir()}


@pytest.fixture(scope="module")
def dictionary():
    return Dictionary(shared("gdc-dictionary"))


def test_each_missing_required_attribute_is_one_question_and_repeats_offer_merge(curator):
    view = submit(curator, answers=COLUMNS)
    asked = {q.column: q for q in questions(view) if q.kind == "default"}
    assert sorted(asked) == sorted([*UNREPORTED, *OTHERS])
    assert [asked[name].candidates[0].target for name in ("morphology", "race", "age_at_diagnosis")] == [
        *("Not Reported", "not reported", "null")
    ]
    assert (asked["gender"].rows, len(questions(view))) == (1, len(asked) + 1)
    assert "merge" in [candidate.target for candidate in decision(view, "identifier", "case").candidates]
    assert not curator.do("check", run=view.run).ok
    waiting = curator.explain(view, "morphology", row=1)
    assert (waiting.status, waiting.questions) == ("open", [asked["morphology"]])
    with pytest.raises(InputError, match="no permissible value 'Purple'"):
        curator.answer(view, "default,race,,Purple")
    with pytest.raises(InputError, match="requires race"):
        curator.answer(view, "default,race,,")
    assert answer_with_first_candidates(curator, view).status == "done"


def test_a_submission_is_linked_explained_queried_and_replayed(curator, tmp_path):
    view = submit(curator)
    files = unzipped(curator.export(view, "submission"))
    assert {t.file: t.sha256 for t in view.output.tables} == {
        n: hashlib.sha256(b).hexdigest() for n, b in files.items()
    }
    assert [(t.name, t.rows) for t in view.output.tables] == [
        ("case", 3),
        ("demographic", 3),
        ("diagnosis", 2),
        ("sample", 4),
    ]
    assert files["case.tsv"].decode().splitlines()[1] == "case\tP1\tTEST-1\tNot Reported\tNot Reported"
    assert column(curator, view, "sample", "submitter_id") == ["P1_sample", "P2_sample", "P1_sample_2", "P3_sample"]
    assert column(curator, view, "demographic", "gender") == ["female", "male", "not reported"]

    merged = curator.explain(view, "sex", row=1)
    assert (merged.table, merged.result, [s.row for s in merged.sources]) == ("demographic", "female", [1, 3])
    default = curator.explain(view, "gender", row=3)
    assert "ada decided that gender is 'not reported' in every row that has none" in default.model_dump_json()
    assert "every row that has none" not in merged.model_dump_json()
    assert [s.value for s in curator.explain(view, "sample.submitter_id", row=3).sources] == ["P1"]
    assert curator.explain(view, "morphology", value="Not Reported").cells == 2
    assert curator.explain(view, "tissue", value="Normal").cells == 2
    assert curator.explain(view, "type", table="sample", row=4).notes == ["The standard itself gives type this text."]
    with pytest.raises(InputError, match="rows are 1 to 2"):
        curator.explain(view, "tumor_grade", row=3)

    reached = curator.do("cell_impact", dataset="cohort", row=3, column="tissue").cells
    assert [(c.table, c.row, c.column, c.value) for c in reached] == [("sample", 3, "tissue_type", "Normal")]
    assert curator.do("impact", decision=decision(view, "default", "morphology").id).cells == 2
    query = 'SELECT count(*) FROM sample JOIN output_case c ON "cases.submitter_id" = c.submitter_id'
    assert curator.do("sql", query=query).rows[0][0] == 4

    done, again = replayed(curator, view, tmp_path, cohort=COHORT)
    assert (done.open, again) == ([], files)
    assert view.output.tables[3].sha256.encode() in curator.do("report", run=view.run).content
    assert curator.do("verify").ok
    curator.do("erase", dataset="cohort", why="Consent was withdrawn.", confirm="cohort")
    assert curator.explain(view, "gender", row=1).status == "erased"
    with pytest.raises(Erased):
        curator.export(view, "submission")
    assert curator.do("verify").ok


def test_the_next_delivery_keeps_its_defaults_and_its_ids(curator):
    first = submit(curator)
    second = submit(curator, COHORT.replace("tissue\n", "tissue\nP0,male,G1,Tumor\n").replace("G2", "G1"), "")
    assert second.status == "done"
    changed = curator.do("diff", before=first.run, after=second.run)
    assert (changed.aligned_by, changed.rows_added, changed.cells_by_column) == (
        "identifier",
        4,
        {"diagnosis.tumor_grade": 1},
    )
    assert [(c.table, c.row_before, c.row, c.after) for c in changed.cells] == [("diagnosis", 2, 3, "G1")]
    assert list(curator.output(curator.run(COHORT, method="lexical"))) == [
        "submitter_id",
        "gender",
        "tumor_grade",
        "tissue_type",
    ]


def test_apply_says_what_a_new_file_lacks(curator, tmp_path):
    whole = "case,sex,grade,tissue\nP1,female,G1,Tumor\nP2,male,G2,Normal\n"
    view = submit(curator, whole, COLUMNS + DEFAULTS.replace("default,gender,,not reported\n", ""))
    done, _ = replayed(curator, view, tmp_path, cohort=whole + "P3,,G1,Tumor\n")
    assert (view.status, done.open) == (
        "done",
        ["The standard requires gender, and 1 of 3 rows of demographic.tsv lack it."],
    )


def test_rows_of_one_case_that_disagree_are_one_question_and_no_default_hides_it(curator):
    view = submit(curator, COHORT.replace("P1,,,", "P1,male,,"))
    assert [q.value for q in questions(view)] == ["one gender in demographic"]
    assert column(curator, view, "demographic", "gender")[0] == ""
    view = curator.answer(view, "check,gender,one gender in demographic,empty")
    assert (view.status, column(curator, view, "demographic", "gender")[0]) == ("done", "not reported")


@pytest.mark.parametrize("status", ["vital_status", ""])
def test_a_default_that_contradicts_its_row_is_a_question(curator, status):
    table = "case,status,death,age,grade\nP1,,400,,G1\nP2,Alive,,20000,G1\nP3,,,22000,G2\n"
    columns = f"column,case,,submitter_id\ncolumn,status,,{status}\ncolumn,death,,days_to_death\nunit,death,,days\n"
    view = submit(
        curator, table, f"{columns}column,age,,age_at_diagnosis\nunit,age,,days\ncolumn,grade,,tumor_grade\n{DEFAULTS}"
    )
    assert view.status == "done"
    view = curator.answer(view, "default,vital_status,,Alive")
    assert [(q.value, q.rows) for q in questions(view)] == [("no days_to_death if alive", 1)]
    assert curator.do("sql", query="SELECT avg(age_at_diagnosis) FROM diagnosis").rows[0][0] == 21000


def test_parallel_lists_become_treatments_though_every_question_is_answered_at_once(curator):
    table = "case,drug,dose\nP1,Cisplatin|Paclitaxel,50|175\nP2,Carboplatin,300\nP3,Cisplatin|Docetaxel,40|75\n"
    columns = "column,case,,submitter_id\ncolumn,drug,,therapeutic_agents\ncolumn,dose,,treatment_dose\n"
    view = submit(curator, table, columns + DEFAULTS)
    assert {"split", "value"} <= {question.kind for question in questions(view)}
    with pytest.raises(InputError, match="no value 'Aspirin'"):
        curator.answer(view, "split,drug | dose,|,rows\nvalue,dose,50|175,\nvalue,drug,Aspirin,")
    view = answer_with_first_candidates(curator, view)
    assert (view.status, column(curator, view, "treatment", "treatment_dose")) == (
        "done",
        ["50", "175", "300", "40", "75"],
    )


def test_an_answer_whose_question_has_ended_takes_no_other_answer_with_it(curator):
    table = "drug,dose,sex\nCisplatin|Paclitaxel,50|175,lady\nCarboplatin,300,male\n"
    columns = "column,drug,,therapeutic_agents\ncolumn,dose,,treatment_dose\n"
    view = curator.run(table, columns + "column,sex,,race\n", method="lexical")
    answers = "split,drug | dose,|,rows\ncolumn,sex,,gender\nvalue,dose,50|175,\nvalue,sex,lady,female\n"
    view = curator.answer(view, answers)
    assert curator.output(view)["gender"] == ["female", "female", "male"]
    assert [note for note in view.notes if "not used" in note] == [
        "Some answers on dose were not used: others ended their questions."
    ]


def test_nothing_stays_out_of_a_submission_unasked(curator):
    table = "case,sex,grade,tissue,msi\nP1,female,G1,Tumor,MSS\n,male,G2,Tumor,\n"
    view = submit(curator, table, f"{COLUMNS}column,msi,,msi_status\n{DEFAULTS}")
    assert sorted(q.value for q in questions(view)) == ["msi_status has a table", "submitter_id is filled"]
    assert [c.target for c in decision(view, "check", "msi_status").candidates] == ["empty"]
    view = curator.answer(view, "column,msi,,\ncheck,submitter_id,submitter_id is filled,drop")
    assert (view.status, column(curator, view, "case", "submitter_id")) == ("done", ["P1"])


def test_with_no_column_of_case_ids_it_asks_for_one(curator):
    view = submit(curator, answers=COLUMNS.replace("submitter_id", "") + DEFAULTS)
    [question] = questions(view)
    assert (question.column, question.candidates[0].target) == ("submitter_id", "case")
    with pytest.raises(InputError, match="Name the column"):
        curator.answer(view, "default,submitter_id,,P1")
    assert answer_with_first_candidates(curator, view).output.tables[0].rows == 3


def test_in_a_flat_table_a_default_fills_the_empty_cells_but_not_the_open_ones(curator):
    answers = "column,sex,,gender\ndefault,gender,,unknown\ndefault,race,,unknown\ndefault,projects.code,,X"
    view = curator.run("sex,n\nmale,1\n,2\nxyzzy,3\n", answers, columns=["sex"], method="lexical")
    assert curator.output(view) == {"gender": ["male", "unknown", ""], "race": ["unknown"] * 3}
    assert "in every row that has none" in curator.explain(view, "gender", row=2).model_dump_json()
    assert curator.output(curator.answer(view, "default,race,,")) == {"gender": ["male", "unknown", ""]}
    with pytest.raises(InputError, match="--submission"):
        curator.export(view, "submission")


def test_a_loaded_release_gives_its_own_names_and_the_samples_own_ids(curator, tmp_path):
    release = shutil.copytree(shared("gdc-dictionary"), tmp_path / "release", copy_function=shutil.copyfile)
    node = release / "demographic.yaml"
    node.write_text(
        node.read_text().replace("  - gender\n", "  - sex_at_birth\n").replace("\n  gender:", "\n  sex_at_birth:")
    )
    table = "case,sex,sample\nP1,female,S-1\nP1,,S-2\nP2,,S-3\n"
    answers = "column,case,,submitter_id\ncolumn,sex,,sex_at_birth\ncolumn,sample,,sample.submitter_id\n"
    view = answer_with_first_candidates(curator, submit(curator, table, answers, target_file=File.at(release)))
    assert (view.status, Dictionary(release).faults(saved(curator, view, tmp_path / "out"))) == ("done", [])
    assert column(curator, view, "demographic", "sex_at_birth") == ["female", "not reported"]
    assert column(curator, view, "sample", "submitter_id") == ["S-1", "S-2", "S-3"]


PACKAGE = {
    "resources": [
        {
            "name": "visits",
            "path": "visits.csv",
            "schema": {
                "fields": [{"name": "patient"}, {"name": "number", "type": "integer"}, {"name": "note"}],
                "primaryKey": ["patient", "number"],
                "foreignKeys": [{"fields": "patient", "reference": {"resource": "patients", "fields": "id"}}],
            },
        },
        {
            "name": "patients",
            "path": "patients.csv",
            "schema": {
                "fields": [{"name": "id"}, {"name": "arm", "constraints": {"required": True}}],
                "primaryKey": "id",
            },
        },
    ]
}


def package_run(curator, tables, answers):
    target = File(name="trial.json", text=json.dumps(PACKAGE))
    return curator.run(tables, f"kind,column,value,target,dataset\n{answers}", target_file=target, method="lexical")


def is_a_valid_package(curator, view, folder):
    (saved(curator, view, folder) / "datapackage.json").write_text(json.dumps(PACKAGE))
    return view.status == "done" and frictionless.validate(folder / "datapackage.json").valid


def test_one_long_file_becomes_the_linked_resources_of_a_package(curator, tmp_path):
    answers = "column,who,,id,\ncolumn,arm,,arm,\ncolumn,visit,,number,\nidentifier,who,,keep,\n"
    view = package_run(curator, "who,arm,visit\na1,X,1\na1,X,2\nb2,,1\nc3,Y,\n", answers)
    assert [(q.kind, q.column, q.rows) for q in questions(view)] == [("default", "arm", 1)]
    view = curator.answer(view, "default,arm,,none")
    assert is_a_valid_package(curator, view, tmp_path / "out")
    assert curator.output(view, table="visits") == {
        "patient": ["a1", "a1", "b2"],
        "number": ["1", "2", "1"],
        "note": [""] * 3,
    }


def test_a_foreign_key_that_leads_nowhere_is_a_question(curator, tmp_path):
    tables = {"people": "who,arm\na1,X\nb2,Y\n", "seen": "whose,visit\na1,1\nz9,1\n"}
    view = package_run(
        curator, tables, "column,who,,id,\ncolumn,arm,,arm,\ncolumn,whose,,patient,\ncolumn,visit,,number,\n"
    )
    assert [(q.value, q.rows) for q in questions(view) if q.kind == "check"] == [("patient is in patients", 1)]
    assert "keep" not in [c.target for q in questions(view) for c in q.candidates]
    view = answer_with_first_candidates(curator, view)
    assert is_a_valid_package(curator, view, tmp_path / "out")
    assert replayed(curator, view, tmp_path, **tables)[1] == unzipped(curator.export(view, "submission"))


def test_a_link_that_a_dropped_row_breaks_cannot_be_waived(curator):
    tables = {"people": "who,arm\na1,X\nb2,Y\n", "seen": "whose,visit\na1,1\nb2,1\n"}
    answers = "column,who,,id,\ncolumn,arm,,arm,\ncolumn,whose,,patient,\ncolumn,visit,,number,\n"
    view = package_run(curator, tables, answers + "require,,arm != 'Y',no Y,\ncheck,arm,no Y,drop,\n")
    assert [(q.value, q.candidates) for q in questions(view)] == [("visits links to patients", ())]
    with pytest.raises(InputError, match="Mend its cause"):
        curator.answer(view, "kind,column,value,target,reason\ncheck,patient,visits links to patients,keep,Later")
    assert curator.answer(view, "filter,whose,b2,drop").status == "done"


def test_a_standard_of_one_table_has_no_submission(curator):
    with pytest.raises(InputError, match="has no tables"):
        submit(curator, answers="", target_file=File(name="t.json", text='{"fields": [{"name": "a"}]}'))


PUBLIC = {
    "clark": (
        {"Case_ID": "submitter_id", "Gender": "gender", "Race": "race", "Age": "age_at_diagnosis", "BMI": "bmi"}
        | {"Grade": "tumor_grade", "Tumor_Size_cm": "tumor_largest_dimension_diameter"},
        "unit,Age,,years\nvalue,Age,>=90,32872\n",
        {"case": 110, "demographic": 110, "diagnosis": 110, "other_clinical_attribute": 110, "pathology_detail": 110},
    ),
    "dou": (
        {"Proteomics_Participant_ID": "submitter_id", "Gender": "gender", "Age": "age_at_diagnosis"}
        | {"Histologic_Grade_FIGO": "tumor_grade", "Tumor_Focality": "tumor_focality"},
        "unit,Age,,years\nidentifier,Proteomics_Participant_ID,,merge\n",
        {"case": 123, "demographic": 123, "diagnosis": 101},
    ),
    "cao": (
        {"case_id": "submitter_id", "sex": "gender", "age": "age_at_diagnosis", "vital_status": "vital_status"}
        | {"follow_up_days": "days_to_follow_up", "number_of_lymph_nodes_examined": "lymph_nodes_tested"},
        "unit,age,,years\nvalue,vital_status,Living,Alive\nvalue,vital_status,Deceased,Dead\n"
        "value,number_of_lymph_nodes_examined,Unknown value,(leave out)\n",
        {"case": 140, "demographic": 140, "diagnosis": 140, "follow_up": 135, "pathology_detail": 136},
    ),
}


@pytest.mark.parametrize("name", PUBLIC)
def test_a_public_cohort_becomes_a_valid_submission_by_one_answers_file(curator, dictionary, tmp_path, name):
    columns, more, expected = PUBLIC[name]
    path = shared(f"cptac/{name}.csv")
    header = next(csv.reader(io.StringIO(path.read_text())))
    rows = "".join(f'column,"{each}",,{columns.get(each, "")}\n' for each in header)
    view = submit(curator, {name: path}, rows + more + DEFAULTS)
    folder = saved(curator, view, tmp_path / name)
    assert (questions(view), dictionary.faults(folder)) == ([], [])
    assert {node: len(rows) for node, rows in read_folder(folder).items()} == expected


def test_first_candidates_alone_lead_to_a_valid_submission_and_the_validator_sees_damage(curator, dictionary, tmp_path):
    view = answer_with_first_candidates(curator, submit(curator, {"krug": shared("cptac/krug.csv")}, ""))
    folder = saved(curator, view, tmp_path / "out")
    assert (view.status, view.output.tables[0].rows, dictionary.faults(folder)) == ("done", 122, [])
    header, _, second, *rest = (folder / "case.tsv").read_text().splitlines(True)
    (folder / "case.tsv").write_text("".join([header, second, second.replace("Not Reported", "Purple", 1), *rest]))
    faults = " ".join(dictionary.faults(folder))
    assert [word for word in ("no case is", "repeats", "'Purple' is not one of") if word not in faults] == []
