import pytest

from harmolog.primitives.errors import InputError
from harmolog.primitives.tables.encoding import decode
from harmolog.primitives.tables.read import read_table
from harmolog.primitives.tables.table import Reading
from tests.primitives.tables.saving import reread, saved

LEGACY = {
    "cp1252": ["Sjögren’s", "µg/L", "São Paulo", "37 °C"],
    "latin-1": ["Größe", "négatif"],
    "mac-roman": ["Ménière", "Sjögren"],
    "cp850": ["Ménière", "Größe"],
    "cp1250": ["Łódź", "mężczyzna", "Dvořák"],
    "iso8859-2": ["Dvořák", "léčba"],
    "cp1251": ["Женский", "рак молочной железы"],
    "cp1253": ["Γυναίκα", "καρκίνος"],
    "cp1254": ["Kadın", "İstanbul", "sağ"],
    "cp932": ["女性", "乳がん"],
    "gbk": ["女性", "乳腺癌"],
    "cp949": ["여성", "유방암"],
    "utf-16-le": ["Ménière"],
    "utf-16-be": ["Ménière"],
    "utf-32": ["Ménière"],
}


def file_of(folder, words, encoding):
    return saved(folder, "".join(f"{n},{word}\n" for n, word in enumerate(["dx", *words])).encode(encoding))


@pytest.mark.parametrize(("encoding", "words"), LEGACY.items())
def test_an_older_encoding_is_doubted_or_refused_until_it_is_named(tmp_path, encoding, words):
    path = file_of(tmp_path, words, encoding)
    try:
        (doubt,) = read_table(path).doubts
    except InputError as error:
        message = str(error)
    else:
        message = doubt.cause
        assert tuple(words) in zip(*doubt.readings.values(), strict=True)
    assert "encoding" in message
    named = read_table(path, Reading(encoding=encoding))
    assert (named.cells["dx"].to_pylist(), named.doubts) == (words, ())


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("words", [["37 °C", "≥5"], ["€", "São", "–"], ["ÉÉ", "²", "\xa0x"], ["女性", "😀"]])
def test_unicode_is_never_taken_for_a_code_page_however_terse(tmp_path, encoding, words):
    table = read_table(file_of(tmp_path, words, encoding))
    assert (table.cells["dx"].to_pylist(), table.reading.encoding, table.doubts) == (words, encoding, ())


def test_a_character_that_is_cut_by_a_chunk_is_still_utf8(tmp_path):
    assert read_table(file_of(tmp_path, ["女性女性女性"] * 50_000, "utf-8")).reading.encoding == "utf-8"


def test_another_export_is_guessed_to_have_the_code_page_that_was_named(tmp_path):
    first = read_table(file_of(tmp_path, ["рак"], "cp1251"), Reading(encoding="cp1251"))
    assert reread(file_of(tmp_path, ["киста"], "cp1251"), first.reading).cells["dx"].to_pylist() == ["киста"]


def test_r14_a_stray_byte_in_a_document_is_refused():
    clean = '{\n"a": "Ménière",\n"b": "5 mg"}'
    assert decode(clean.encode(), "d.json") == decode(clean.encode("cp1252"), "d.json") == clean
    with pytest.raises(InputError, match=r"d.json mixes encodings.*line 3"):
        decode(clean.encode().replace(b"mg", b"\xb5g"), "d.json")


def test_r14_a_stray_byte_far_down_a_table_is_refused_with_its_line(tmp_path):
    data = "dx\nMénière\n".encode() + b"plain\n" * 400_000 + b"\xb5g\n"
    with pytest.raises(InputError, match="line 400003: the text is not valid utf-8"):
        read_table(saved(tmp_path, data))


def test_an_accent_in_the_last_row_of_a_long_file_decides_the_encoding(tmp_path):
    assert (
        read_table(file_of(tmp_path, ["plain"] * 200_000 + ["Ménière"], "cp1252")).cells["dx"][-1].as_py() == "Ménière"
    )


def test_r14_mixed_encodings_are_refused_with_the_line(tmp_path):
    with pytest.raises(InputError, match=r"mixes encodings.*line 3"):
        read_table(saved(tmp_path, "id,dx\n1,Ménière\n".encode() + "2,Sjögren\n".encode("cp1252")))


@pytest.mark.parametrize("encoding", ["utf-9", "hex", "idna", "utf-16", "ascii"])
def test_a_wrong_choice_of_encoding_is_refused(tmp_path, encoding):
    with pytest.raises(InputError, match="encoding"):
        read_table(file_of(tmp_path, ["Ménière"], "utf-8"), Reading(encoding=encoding))
