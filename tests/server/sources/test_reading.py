import pytest

from harmolog.primitives.errors import InputError
from tests.server.curator import as_file

DICTIONARY = """Variable / Field Name,Form Name,Field Type,Field Label,"Choices, Calculations, OR Slider Labels"
case_id,intake,text,Case,
sex,intake,radio,Sex,"1, Female | 2, Male"
"""
EXPORT = "case_id,sex\nA-1,1\nA-2,2\n"


def test_a_redcap_dictionary_among_the_files_describes_its_export_and_is_no_dataset(curator):
    def run(export, **fields):
        files = [as_file("fields.csv", DICTIONARY), as_file("export.csv", export)]
        return curator.do("run", files=files, method="lexical", **fields)

    view = run(EXPORT)
    assert ([d.name for d in view.datasets], curator.output(view)["gender"]) == (["export"], ["female", "male"])
    assert [d.name for d in run(EXPORT, names=["site"]).datasets] == ["site"]
    with pytest.raises(InputError, match="is a REDCap dictionary of none"):
        run("race,stage\nWhite,I\n")
