import pytest

from harmolog.primitives.errors import InputError
from harmolog.primitives.tables.read import read_table
from harmolog.primitives.tables.table import Reading
from tests.primitives.tables.saving import saved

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
def test_an_older_encoding_is_read_rightly_or_named_as_ambiguous(tmp_path, encoding, words):
    path = file_of(tmp_path, words, encoding)
    try:
        table = read_table(path)
    except InputError as error:
        message, table = str(error), read_table(path, Reading(encoding=encoding))
        assert "ambiguous" in message
        assert any(f"{word!r} in " in message for word in words[0].split())
    assert table.cells["dx"].to_pylist() == words


def test_an_accent_in_the_last_row_of_a_long_file_decides_the_encoding(tmp_path):
    assert (
        read_table(file_of(tmp_path, ["plain"] * 200_000 + ["Ménière"], "cp1252")).cells["dx"][-1].as_py() == "Ménière"
    )


def test_mixed_encodings_are_refused_with_the_line(tmp_path):
    with pytest.raises(InputError, match=r"mixes encodings.*line 3"):
        read_table(saved(tmp_path, "id,dx\n1,Ménière\n".encode() + "2,Sjögren\n".encode("cp1252")))


@pytest.mark.parametrize("encoding", ["utf-9", "hex", "idna", "utf-16", "ascii"])
def test_a_wrong_choice_of_encoding_is_refused(tmp_path, encoding):
    with pytest.raises(InputError, match="encoding"):
        read_table(file_of(tmp_path, ["Ménière"], "utf-8"), Reading(encoding=encoding))
