"""A small vocabulary in the layout of an Athena download. Its codes and ids are made up."""

CONCEPT = "concept_id concept_name domain_id vocabulary_id concept_class_id standard_concept concept_code"
DATES = ("19700101", "20991231")
# Id, name, domain, vocabulary, whether standard, code.
CONCEPTS = [
    (101, "Type 2 diabetes mellitus", "Condition", "SNOMED", "S", "44054006"),
    (102, "Essential hypertension", "Condition", "SNOMED", "S", "59621000"),
    (103, "Diabetic retinopathy", "Condition", "SNOMED", "S", "4855003"),
    (104, "Ménière's disease", "Condition", "SNOMED", "S", "13445001"),
    (105, "Sugar sickness", "Condition", "SNOMED", "", "15777000"),
    (106, "Vapours", "Condition", "SNOMED", "", "16999000"),
    (111, "Type 2 diabetes mellitus with retinopathy", "Condition", "ICD10CM", "", "E11.31"),
    (112, "Personal history of diabetes", "Observation", "ICD10CM", "", "Z86.31"),
    (201, "Appendectomy", "Procedure", "SNOMED", "S", "80146002"),
    (202, "Depression screening", "Measurement", "SNOMED", "S", "171207006"),
    (203, "History of event", "Observation", "SNOMED", "S", "392521001"),
    (204, '"Walking" cane', "Device", "SNOMED", "S", "87405001"),
    (301, "metformin 500 MG Oral Tablet", "Drug", "RxNorm", "S", "861007"),
    (302, "lisinopril 10 MG Oral Tablet", "Drug", "RxNorm", "S", "4855003"),
    (401, "Body weight", "Measurement", "LOINC", "S", "29463-7"),
    (402, "Tobacco smoking status", "Observation", "LOINC", "S", "72166-2"),
    (501, "kilogram", "Unit", "UCUM", "S", "kg"),
    (502, "milligram per deciliter", "Unit", "UCUM", "S", "mg/dL"),
]
MAPPINGS = [(105, 101, "Maps to"), (111, 101, "Maps to"), (111, 103, "Maps to")]
MAPPINGS += [(112, 203, "Maps to"), (112, 101, "Maps to value")]
SYNONYMS = [(101, "T2DM"), (101, "Adult-onset diabetes"), (102, "High blood pressure")]


def write_athena(folder, concepts=CONCEPTS, mappings=MAPPINGS, version="v5.0 01-JAN-30"):
    mappings = [*((c[0], c[0], "Maps to") for c in concepts if c[4]), *mappings]
    mappings += [(b, a, "Mapped from") for a, b, relation in mappings if relation == "Maps to"]
    files = {
        "CONCEPT": [
            f"{CONCEPT} valid_start_date valid_end_date invalid_reason".split(),
            *((*c[:4], "Class", *c[4:], *DATES, "U" * (not c[4] and c[3] == "SNOMED")) for c in concepts),
        ],
        "CONCEPT_RELATIONSHIP": [
            ["concept_id_1", "concept_id_2", "relationship_id", "valid_start_date", "valid_end_date", "invalid_reason"],
            *((*mapping, *DATES, "") for mapping in mappings),
            (106, 102, "Maps to", *DATES, "D"),
        ],
        "CONCEPT_SYNONYM": [("concept_id", "concept_synonym_name"), *SYNONYMS],
        "VOCABULARY": [("vocabulary_id", "vocabulary_version"), ("None", version), ("SNOMED", "2029-07 edition")],
    }
    folder.mkdir(parents=True, exist_ok=True)
    for name, rows in files.items():
        (folder / f"{name}.csv").write_text("".join("\t".join(map(str, row)) + "\n" for row in rows), encoding="utf-8")
    return folder
