"""cBioPortal's documented rules for a study's clinical files, by code that shares nothing with the writer."""

import re

NULL = {"", "na", "[not applicable]", "[not available]", "[pending]", "[discrepancy]", "[completed]", "[null]"}
OF_PATIENTS = {"AGE", "SEX", "GENDER", "TUMOR_SITE", "OS_STATUS", "OS_MONTHS", "DFS_STATUS", "DFS_MONTHS"}
OF_SAMPLES = {"SAMPLE_ID", "PRIMARY_SITE", "METASTATIC_SITE", "SAMPLE_TYPE", "TUMOR_TYPE", "SAMPLE_CLASS"}
STATUSES = {"OS_STATUS": "0:LIVING|1:DECEASED", "DFS_STATUS": "0:DiseaseFree|1:Recurred/Progressed"}


def meta(content):
    return dict(line.split(": ", 1) for line in content.decode().splitlines())


def valid_study(files):
    """The columns of the patients' file and of the samples'."""
    study = meta(files["meta_study.txt"])
    assert all(study[key] for key in ("type_of_cancer", "name", "description"))
    assert re.fullmatch("[a-z0-9_]+", study["cancer_study_identifier"])
    assert study["add_global_case_list"] == "true"
    tables = {}
    for name in files.keys() - {"meta_study.txt"}:
        if name.startswith("meta"):
            said = meta(files[name])
            assert said["cancer_study_identifier"] == study["cancer_study_identifier"]
            assert (said["genetic_alteration_type"], len(said)) == ("CLINICAL", 4)
            tables[said["datatype"]] = columns(files[said["data_filename"]])
    patients, samples = tables["PATIENT_ATTRIBUTES"], tables["SAMPLE_ATTRIBUTES"]
    assert patients.keys() & samples.keys() == {"PATIENT_ID"}
    assert not patients.keys() & OF_SAMPLES
    assert not samples.keys() & OF_PATIENTS
    assert sorted(patients["PATIENT_ID"]) == sorted(set(samples["PATIENT_ID"]))
    assert len(set(samples["SAMPLE_ID"])) == len(samples["SAMPLE_ID"])
    return patients, samples


def columns(content):
    lines = content.decode().removesuffix("\n").split("\n")
    assert [line.startswith("#") for line in lines] == [True] * 4 + [False] * (len(lines) - 4)
    table = {}
    for title, description, kind, priority, name, *cells in zip(
        *(line.removeprefix("#").split("\t") for line in lines), strict=True
    ):
        assert not {title.lower(), description.lower()} & NULL
        assert kind in ("STRING", "NUMBER", "BOOLEAN")
        assert int(priority) >= 0
        assert name.isupper()
        assert name not in {"MUTATION_COUNT", "FRACTION_GENOME_ALTERED", *table}
        if name in OF_PATIENTS | OF_SAMPLES:
            assert (kind == "NUMBER") == name.endswith(("AGE", "_MONTHS"))
        form = r"[-+]?\d*\.?\d+(e-?\d+)?" if kind == "NUMBER" else STATUSES.get(name, ".*")
        assert all(cell.lower() in NULL or re.fullmatch(form, cell) for cell in cells), name
        if name in ("PATIENT_ID", "SAMPLE_ID"):
            assert all(re.fullmatch(r"[A-Za-z0-9._-]+", cell) and cell.lower() not in NULL for cell in cells)
        table[name] = cells
    for name in table:
        if name.endswith("_STATUS") and name.replace("_STATUS", "_MONTHS") in table:
            assert all(cell.lower() in NULL or cell[:2] in ("0:", "1:") for cell in table[name])
    return table
