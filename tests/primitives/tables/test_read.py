import csv
import gzip
import io

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harmolog.primitives.errors import InputError
from harmolog.primitives.standards.redcap_export import with_dictionary
from harmolog.primitives.tables.read import read_table, reopen
from harmolog.primitives.tables.table import Reading
from harmolog.primitives.tables.write import write_table
from tests.primitives.tables.saving import reread, saved
from tests.shared_data import shared


def test_r1_r2_r3_cells_stay_as_typed_under_equal_headers(tmp_path):
    table = read_table(saved(tmp_path, b"id,grade,grade\n0012,NA,None\n12,null,N/A\n0.0,,false\n"))
    assert table.cells.to_pydict() == {
        "id": ["0012", "12", "0.0"],
        "grade": ["NA", "null", ""],
        "grade (2)": ["None", "N/A", "false"],
    }


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16"])
def test_r4_every_encoding_gives_the_same_text(tmp_path, encoding):
    table = read_table(saved(tmp_path, "id,dx\n1,Ménière\n".encode(encoding)))
    assert (table.cells["dx"].to_pylist(), table.reading.encoding) == (["Ménière"], encoding)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    st.lists(st.text('aé ,;\t|"\n\r', max_size=6), min_size=1, max_size=6),
    st.sampled_from(",;\t|"),
    st.sampled_from(["utf-8", "utf-16"]),
)
def test_every_dialect_reads_back(tmp_path_factory, cells, separator, encoding):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows([("id", "note"), *enumerate(cells)])
    table = read_table(saved(tmp_path_factory.mktemp("t"), text.getvalue().encode(encoding)))
    assert table.cells["note"].to_pylist() == cells


def test_a_reading_serves_another_export(tmp_path):
    first = read_table(saved(tmp_path, "id,dx\n1,Ménière\n".encode("cp1252")))
    other = saved(tmp_path, gzip.compress("Report\n\nID;DX\n1;Ménière\n".encode()), "t.csv.gz")
    assert reread(other, Reading.model_validate_json(first.reading.model_dump_json())).cells == first.cells


def test_quoted_line_breaks_survive_streaming_across_blocks(tmp_path):
    cells = pa.table({"a": [f'{n}\n"x",\r\ny' for n in range(150_000)], "b": ["é"] * 150_000})
    write_table(cells, tmp_path / "t.csv")
    assert reopen(tmp_path / "t.csv", Reading()).stream(["a", "b"]).read_all() == cells


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (b"a,b\n1,2\n3\n", "line 3.*ragged"),
        (b'a,b\n1,"x\n2,y\n', "line 2.*unclosed"),
        (b"a,b\n1,x\0\n", "line 2.*NUL"),
        (bytes(range(256)), "binary"),
        (b"a," * 30_000 + b"a\n", "limit"),
    ],
    ids=range(6),
)
def test_bad_text_is_refused_with_its_cause(tmp_path, data, cause):
    with pytest.raises(InputError, match=cause):
        read_table(saved(tmp_path, data))


def test_tcga_header_rows_and_gdc_marks_are_no_data(tmp_path):
    table = read_table(saved(tmp_path, b"a\tb\na\tc\nCDE_ID:1\tCDE_ID:\nx\t'--\n"))
    assert table.cells.to_pydict() == {"a": ["x"], "b": [""]}


@pytest.mark.parametrize(
    ("name", "shape"),
    [
        ("cbioportal_brca_cptac_data_clinical_patient.txt", (122, 24)),
        ("redcap_large_DataDictionary.csv", (2480, 18)),
        ("redcap_longitudinal_export.csv", (18, 125)),
        ("redcap_longitudinal_dictionary.csv", (95, 18)),
        ("frictionless_breast-cancer.csv", (272, 10)),
        ("indo_rct_pep.dta", (602, 25)),
        ("cdiscpilot_dm.xpt", (306, 25)),
        ("ncit_icd10_2017.sssom.tsv", (799, 5)),
    ],
)
def test_published_files_have_their_shape(name, shape):
    assert read_table(shared(f"files/{name}")).cells.shape == shape


def test_a_redcap_dictionary_decodes_its_export():
    reading = with_dictionary(None, read_table(shared("files/redcap_longitudinal_dictionary.csv")))
    row = read_table(shared("files/redcap_longitudinal_export.csv"), reading).cells.to_pylist()[0]
    assert (row["sex"], row["gym___0"]) == ("Male", "Checked")


def test_a_missing_file_and_a_folder_are_refused(tmp_path):
    with pytest.raises(InputError, match=r"There is no file .*none\.csv"):
        read_table(tmp_path / "none.csv")
    with pytest.raises(InputError, match="is a folder"):
        read_table(tmp_path)


def test_a_broken_link_is_refused_with_its_target(tmp_path):
    (tmp_path / "cohort.csv").symlink_to("moved.csv")
    with pytest.raises(InputError, match=r"is a link to moved\.csv, which is not there"):
        read_table(tmp_path / "cohort.csv")


def test_r15_a_header_alone_is_not_replayed_unless_release_0_1_made_a_spec_of_it(tmp_path):
    path = saved(tmp_path, "id,sex\n,\n")
    table = read_table(path)
    assert "There are no rows under the header." in table.notes
    with pytest.raises(InputError, match="has a header and no rows"):
        reopen(path, table.reading).stream(["id"]).read_all()
    assert len(reopen(path, table.reading.model_copy(update={"version": None})).stream(["id"]).read_all()) == 0
