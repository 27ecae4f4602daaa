"""Every link and download of every page, followed in the browser."""

import csv
import json
import re
from html.parser import HTMLParser
from urllib.parse import parse_qsl, urlsplit

import openpyxl
import pyarrow.parquet as pq
import yaml

from harmolog.primitives.engine.spec import load_spec
from harmolog.server.audit.exports.format import all_formats
from harmolog.server.fronts.web.pages import VIEWS
from tests.lineage.prov import documents
from tests.primitives.deliver.cbioportal_format import valid_study
from tests.server.audit.bundle.bundles import Auditor
from tests.server.stories import say_serous, start
from tests.zips import unzipped

LINKS = "links => links.map(a => [new URL(a.getAttribute('href'), location).href, a.hasAttribute('data-download')])"


def rows(path, **options):
    with path.open(newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader((line for line in file if not line.startswith("#")), strict=True, **options))


def sssom(path):
    header = yaml.safe_load("\n".join(line[1:] for line in path.read_text().splitlines() if line.startswith("#")))
    return header["mapping_set_id"] and [row["predicate_id"] for row in rows(path, delimiter="\t")]


def workbook(path):
    return list(openpyxl.load_workbook(path).active.values)[1:]


def page(path):
    tags, parser = [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append(tag)
    parser.feed(path.read_text())
    return "table" in tags


def prov(format):
    return lambda path: documents.of_type(documents.read(path.read_bytes(), format), "output")


# By the end of a file's name; the first that fits counts. Each gives what it found in the file.
READERS = {
    ".sssom.tsv": sssom,
    ".tsv": lambda path: rows(path, delimiter="\t"),
    ".csv": rows,
    ".xlsx": workbook,
    ".parquet": lambda path: pq.read_table(path).num_rows,
    ".datapackage.zip": lambda path: json.loads(unzipped(path.read_bytes())["datapackage.json"])["resources"],
    ".cbioportal.zip": lambda path: valid_study(unzipped(path.read_bytes())),
    ".bundle.zip": lambda path: Auditor(path.parent).verify(path.read_bytes()).ok,
    ".spec.json": lambda path: load_spec(path).steps,
    ".report.html": page,
    **{all_formats()[name].suffix: prov(name) for name in all_formats() if name.startswith("prov-")},
}


def kind_of(address):
    """The address without what differs among rows, columns and records of one type."""
    parts = urlsplit(re.sub(r"-[0-9a-z]{14}\b", "", address))
    kept = ("format", "for_spreadsheet")
    return parts.path, frozenset((name, value if name in kept else "") for name, value in parse_qsl(parts.query))


def download(tab, index, folder):
    link = tab.locator("a[href]").nth(index)
    link.evaluate("link => link.closest('details')?.setAttribute('open', '')")
    with tab.expect_download() as started:
        with tab.expect_response(link.evaluate("link => link.href")) as answered:
            link.click()
        assert answered.value.ok, answered.value.url
    started.value.save_as(path := folder / started.value.suggested_filename)
    return path


def test_every_link_leads_to_a_page_and_every_download_opens(tab, curator, tmp_path):
    columns = "column,id,,submitter_id\ncolumn,grade,,tumor_grade\ncolumn,histology,,primary_diagnosis\n"
    curator.do("add_project", project="default")
    curator.do("set_policy", project="default", second_review=True)
    say_serous(curator, start(curator, "id,grade,histology\nA,G1,Serous\nB,G1,Odd\n", columns))
    waiting, followed, kinds, opened, visited = [f"{tab.address}/"], set(), set(), set(), set()
    while waiting:
        address = waiting.pop()
        assert tab.goto(address).ok, address
        tab.settle()
        visited.add(urlsplit(address).path)
        links = [] if address.endswith("/docs") else tab.eval_on_selector_all("a[href]", LINKS)
        for index, (target, is_download) in enumerate(links):
            if target in followed or "#" in target:
                continue
            # The first of each kind is opened and searched for more. The others only have to answer.
            if kind_of(target) in kinds:
                assert tab.request.get(target).ok, target
            elif is_download:
                path = download(tab, index, tmp_path)
                suffix = next(suffix for suffix in READERS if path.name.endswith(suffix))
                assert READERS[suffix](path), target
                opened.add(suffix)
            else:
                waiting.append(target)
            followed.add(target)
            kinds.add(kind_of(target))
    assert opened == set(READERS)
    pages = set(VIEWS) - {"/login"}
    assert [
        page for page in pages if not any(re.fullmatch(re.sub(r"{\w+}", "[^/]+", page), path) for path in visited)
    ] == []
