"""Every link and download of every page, followed."""

import csv
import json
import re
from html.parser import HTMLParser
from urllib.parse import parse_qsl, urljoin, urlsplit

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
from tests.server.web_server import http_client
from tests.zips import unzipped


def rows(path, **options):
    with path.open(newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader((line for line in file if not line.startswith("#")), strict=True, **options))


def sssom(path):
    header = yaml.safe_load("\n".join(line[1:] for line in path.read_text().splitlines() if line.startswith("#")))
    return header["mapping_set_id"] and [row["predicate_id"] for row in rows(path, delimiter="\t")]


def workbook(path):
    return list(openpyxl.load_workbook(path).active.values)[1:]


def tags(markup, name):
    found, parser = [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tag == name and found.append(dict(attributes))
    parser.feed(markup)
    return found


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
    ".report.html": lambda path: tags(path.read_text(), "table"),
    ".svg": lambda path: tags(path.read_text(), "rect"),
    **{all_formats()[name].suffix: prov(name) for name in all_formats() if name.startswith("prov-")},
}


def kind_of(address):
    """The address without what differs among rows, columns and records of one type."""
    parts = urlsplit(re.sub(r"-[0-9a-z]{14}\b", "", address))
    kept = ("format", "for_spreadsheet")
    return parts.path, frozenset((name, value if name in kept else "") for name, value in parse_qsl(parts.query))


def opened(response, folder):
    """The kind of the file, which its reader must find something in."""
    path = folder / re.search('filename="(.*)"', response.headers["Content-Disposition"])[1]
    path.write_bytes(response.content)
    suffix = next(suffix for suffix in READERS if path.name.endswith(suffix))
    assert READERS[suffix](path), response.url
    return suffix


def test_every_link_leads_to_a_page_and_every_download_opens(address, curator, tmp_path):
    columns = "column,id,,submitter_id\ncolumn,grade,,tumor_grade\ncolumn,histology,,primary_diagnosis\n"
    curator.do("add_project", project="default")
    curator.do("set_policy", project="default", second_review=True)
    say_serous(curator, start(curator, "id,grade,histology\nA,G1,Serous\nB,G1,Odd\n", columns))
    curator.do("verify_in_background", project="default")
    waiting, followed, kinds, formats = ["/"], {"/"}, set(), set()
    with http_client(address) as client:
        while waiting:
            response = client.get(here := waiting.pop())
            assert response.is_success, here
            # The first of each kind is opened and searched for more. The others only have to answer.
            if kind_of(here) in kinds:
                continue
            kinds.add(kind_of(here))
            if "Content-Disposition" in response.headers:
                formats.add(opened(response, tmp_path))
            else:
                links = {urljoin(here, link["href"]).partition("#")[0] for link in tags(response.text, "a")}
                waiting += sorted(links - followed)
                followed |= links
    assert formats == set(READERS)
    paths = {urlsplit(link).path for link in followed}
    unlinked = [page for page in VIEWS if not any(re.fullmatch(re.sub(r"{\w+}", "[^/]+", page), p) for p in paths)]
    assert unlinked == ["/login", "/runs/{run}/as-of"]
