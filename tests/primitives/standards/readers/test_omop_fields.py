"""OMOP's field list as a standard, and the built-in one that is derived of it."""

import runpy

import pytest

from harmolog.primitives.errors import InputError
from harmolog.primitives.standards.load import load_standard
from tests.shared_data import ROOT, shared

FIELDS = """cdmTableName,cdmFieldName,isRequired,cdmDatatype,isPrimaryKey,fkTableName,fkFieldName
person,person_id,Yes,integer,Yes,NA,NA
person,gender_concept_id,Yes,Integer,No,CONCEPT,CONCEPT_ID
note,person_id,Yes,integer,No,PERSON,PERSON_ID
note,note_title,No,varchar(250),No,NA,NA
"""


def test_each_field_is_an_attribute_of_its_table(tmp_path):
    (path := tmp_path / "fields.csv").write_text(FIELDS)
    standard = load_standard(path)
    assert list(standard.by_name) == ["person.person_id", "gender_concept_id", "note.person_id", "note_title"]
    assert standard.attribute("note_title").constraints == {"maxLength": 250}
    assert [(r.attributes, r.table) for t in standard.tables for r in t.references] == [(("note.person_id",), "person")]
    path.write_text(FIELDS.replace("varchar(250)", "blob"))
    with pytest.raises(InputError, match=r"note\.note_title has the type 'blob'"):
        load_standard(path)


def test_the_built_in_standard_is_what_the_script_derives_of_the_official_list():
    official = shared("omop/OMOP_CDMv5.4_Field_Level.csv")
    assert len(load_standard(official).attributes) == 432
    assert runpy.run_path(str(ROOT / "scripts/derive_omop.py"))["derive"](official) == load_standard("omop")
