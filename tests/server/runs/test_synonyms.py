from harmolog.server.door.files import File
from tests.server.curator import decision

TARGET = """{"fields": [{"name": "illness", "type": "string",
"constraints": {"enum": ["Pertussis", "Measles", "Mumps"]}},
{"name": "handedness", "type": "string"}]}"""
OBO = """format-version: 1.2
data-version: 7

[Term]
id: ILL:0000012
name: pertussis
synonym: "whooping cough" EXACT []

[Term]
id: ILL:0000013
name: measles
synonym: "rubeola" EXACT []
"""
CELLS = "illness\nWhooping cough\nILL:0000013\nILL:0000099\n"


def run(curator, cells, answers=""):
    curator.do("add_standard", file=File(name="ward.json", text=TARGET))
    return curator.run(cells, answers, target="ward")


def test_a_synonym_is_suggested_a_code_is_accepted_and_the_record_names_the_vocabulary(curator):
    curator.do("add_vocabulary", file=File(name="ills.obo", text=OBO))
    view = run(curator, CELLS, "column,illness,,illness\n")
    synonym, code, unknown = (decision(view, "value", "illness", text) for text in CELLS.split("\n")[1:4])
    assert (synonym.status, synonym.candidates[0].target, synonym.candidates[0].plausible) == (
        "open",
        "Pertussis",
        True,
    )
    assert (code.target, "ills" in code.reason, "ills" in synonym.candidates[0].reason) == ("Measles", True, True)
    assert not any(candidate.score for candidate in unknown.candidates)
    assert b"ills 7" in curator.export(view, "prov-json")


def test_an_attribute_gains_the_synonyms_of_its_term(curator):
    curator.do("add_vocabulary", file=File(name="names.csv", text="attribute,synonym\nhandedness,EHIDOM\n"))
    asked = decision(run(curator, "EHIDOM\nleft\nright\n"), "column", "EHIDOM")
    assert (asked.status != "unmatched", asked.candidates[0].target) == (True, "handedness")
