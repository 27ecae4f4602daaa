"""Adding, listing and searching vocabularies."""

import shutil
from pathlib import Path

import pytest
from sqlalchemy import text

from harmolog.primitives.errors import InputError
from harmolog.primitives.progress import watching
from harmolog.primitives.standards.vocabularies import athena
from harmolog.server.admin.backups import restore_backup
from harmolog.server.door.door import Door
from harmolog.server.door.files import File
from harmolog.server.settings import Settings
from harmolog.server.sources.vocabularies import terms_named
from tests.athena import CONCEPTS, write_athena
from tests.server.curator import Curator

OBO = """format-version: 1.2
data-version: releases/2030-01-01

[Term]
id: TOY:0001
name: renal cell carcinoma\x20
synonym: "hypernephroma" EXACT []
synonym: "kidney cancer" BROAD []

[Term]
id: TOY:0002
name: Grawitz tumor
is_obsolete: true

[Typedef]
id: part_of
"""


@pytest.fixture
def download(tmp_path):
    return write_athena(tmp_path / "download")


def add(curator, path, **fields):
    return curator.do(
        "add_vocabulary", file=File.at(Path(path)) if not isinstance(path, File) else path, **fields
    ).vocabulary


def search(curator, words, **fields):
    return curator.do("search_vocabularies", text=words, **fields).terms


def test_terms_are_found_by_code_name_and_synonym_within_a_domain(curator, download, monkeypatch):
    shares = []
    monkeypatch.setattr(athena, "_BLOCK_BYTES", 400)
    with watching(shares.append):
        added = add(curator, download)
    assert 0 < min(shares) < max(shares) <= 1
    assert (added.name, added.version, added.terms) == ("athena", "v5.0 01-JAN-30", len(CONCEPTS))
    best = {"29463-7": 401, "loinc:29463-7": 401, "e11.31": 111, "401": 401, "t2dm": 101, "diabetes, type 2": 101}
    best |= {"MENIERE'S DISEASE": 104, "hypertensive": 102, "blood pressures": 102, "walking cane": 204}
    assert {words: search(curator, words)[0].id for words in best} == best
    assert [term.id for term in search(curator, "diabetes", domain="observation")] == [112]
    assert [term.id for term in search(curator, "4855003")] == [103, 302]
    assert search(curator, "Vapours")[0].maps_to == []
    assert search(curator, "%'; --") == search(curator, "zzz") == search(curator, " ") == []
    assert curator.do("verify").ok


def test_a_zip_is_its_folder_and_other_contents_are_a_new_version(curator, download, tmp_path):
    first = add(curator, download)
    assert add(curator, shutil.make_archive(tmp_path / "zipped", "zip", tmp_path, "download")) == first
    add(
        curator,
        write_athena(tmp_path / "later", [*CONCEPTS, (999, "Gout", "Condition", "SNOMED", "S", "9")], version="v6"),
    )
    assert [v.version for v in curator.do("list_vocabularies").vocabularies] == ["v6", first.version]
    assert [term.id for term in search(curator, "gout")] == [999]
    assert search(curator, "gout", name=f"athena@{first.version}") == []
    assert add(curator, download).terms == first.terms
    assert search(curator, "gout") == []


def rewrite(path, change):
    path.write_bytes(change(path.read_bytes()))


def first_lines(count):
    return lambda data: b"".join(data.splitlines(keepends=True)[:count])


DAMAGE = [
    ("CONCEPT.csv", lambda data: data[:-30]),
    ("CONCEPT.csv", first_lines(9)),
    ("CONCEPT.csv", lambda data: b""),
    ("CONCEPT.csv", lambda data: data.replace(b"\n102\t", b"\nx102\t")),
    ("CONCEPT.csv", lambda data: data + data.splitlines(keepends=True)[1]),
    ("CONCEPT.csv", lambda data: data.decode().encode("cp1252")),
    ("CONCEPT_RELATIONSHIP.csv", lambda data: data[:-20]),
    ("CONCEPT_RELATIONSHIP.csv", first_lines(23)),
    ("CONCEPT_RELATIONSHIP.csv", None),
    ("VOCABULARY.csv", None),
]


@pytest.mark.new_database
def test_a_damaged_or_partial_download_is_refused_by_name_and_leaves_nothing(curator, door, tmp_path):
    for name, change in DAMAGE:
        folder = write_athena(tmp_path / "download")
        rewrite(folder / name, change) if change else (folder / name).unlink()
        with pytest.raises(InputError, match=rf"download as a vocabulary.* {name}"):
            add(curator, folder)
    archive = Path(shutil.make_archive(tmp_path / "cut", "zip", write_athena(tmp_path / "download")))
    rewrite(archive, lambda data: data[:-100])
    with pytest.raises(InputError, match=r"cut\.zip.*cut short"):
        add(curator, archive)
    assert curator.do("list_vocabularies").vocabularies == []
    with door.engine.connect() as connection:
        assert connection.scalar(text("SELECT pg_relation_size('term') + pg_relation_size('term_word')")) == 0


def test_a_download_that_was_saved_again_gives_the_same_terms(curator, download):
    for path in list(download.iterdir()):
        rewrite(path, lambda data: b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n").replace(b"concept_", b"CONCEPT_"))
        path.rename(path.with_name(path.name.lower()))
    assert add(curator, download).terms == len(CONCEPTS)
    assert search(curator, "E11.31")[0].maps_to == [101, 103]


def test_an_ontology_and_a_table_give_synonyms(curator, door):
    assert add(curator, File(name="toy.obo", text=OBO)).version == "releases/2030-01-01"
    add(curator, File(name="ours.csv", text="Term;Synonyms\nSerous;USC|UPSC\nSerous;serous papillary\n"), name="site")
    (found,) = search(curator, "hypernephroma")
    assert (found.id, found.vocabulary, found.code, found.name) == ("TOY:0001", "TOY", "0001", "renal cell carcinoma")
    assert search(curator, "TOY:0002")[0].retired
    with door.engine.connect() as connection:
        named = list(terms_named(connection, ["Renal Cell Carcinoma", "usc", "kidney cancer", "toy:0002"]))
    assert [(n.text, n.vocabulary.name, n.term.name, n.term.synonyms, n.by_code) for n in named] == [
        ("usc", "site", "Serous", ["UPSC", "USC", "serous papillary"], False),
        ("Renal Cell Carcinoma", "toy", "renal cell carcinoma", ["hypernephroma"], False),
        ("toy:0002", "toy", "Grawitz tumor", [], True),
    ]


def test_a_backup_holds_the_terms(curator, download, postgres, tmp_path):
    add(curator, download)
    curator.do("backup", path=tmp_path / "backup.zip")
    with postgres.migrated_database() as url, Door(Settings(home=tmp_path, user="ada", database_url=url)) as door:
        restore_backup(door.engine, tmp_path / "backup.zip")
        assert search(Curator(door), "diabetes") == search(curator, "diabetes") != []


def test_what_is_no_vocabulary_is_refused(curator, download):
    refused = {
        "line 7": File(name="cut.obo", text=OBO[:125]),
        "line 5 lacks its line break": File(name="open.obo", text=OBO[: OBO.index("\nname:")]),
        "named `synonym`": File(name="cohort.csv", text="sex,age\nM,3\n"),
        "Give the folder": download / "CONCEPT.csv",
        "No such file": download / "absent",
    }
    for why, source in refused.items():
        with pytest.raises(InputError, match=why):
            add(curator, source)
    with pytest.raises(InputError, match="no vocabulary yet"):
        search(curator, "gout")
