"""Saves tables as other programs do. `samples/` holds COHORT as xlwt and ReadStat wrote it; it is synthetic."""

import bz2
import csv
import datetime as dt
import gzip
import io
import lzma
import struct
import zipfile
from pathlib import Path
from xml.sax.saxutils import escape

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat

from harmolog.primitives.tables.read import read_table, reopen

SAMPLES = Path(__file__).with_name("samples")
COHORT = [
    ["id", "dx", "age", "seen"],
    ["0012", "Ménière", 64, dt.date(2020, 3, 14)],
    ["P2", "NA", 58.5, dt.date(2019, 11, 25)],
]
_OFFICE = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"


def as_text(rows):
    return [[str(cell) for cell in row] for row in rows]


def rows_of(table):
    return [table.cells.column_names, *(list(row.values()) for row in table.cells.to_pylist())]


def as_version_1(path):
    """The rows that a dataset or a spec of release 0.1, whose readings have no version, gets from the file."""
    return rows_of(reread(path, read_table(path).reading.model_copy(update={"version": None})))


def saved(folder, data, name="t.csv"):
    (folder / name).write_bytes(data.encode() if isinstance(data, str) else data)
    return folder / name


def delimited(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def zipped(files):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return data.getvalue()


def _xlsx(rows, path):
    workbook = openpyxl.Workbook()
    for row in rows:
        workbook.active.append(row)
    workbook.save(path)


def _ods_cell(cell):
    kind = "string" if isinstance(cell, str) else "date" if isinstance(cell, dt.date) else "float"
    value = {"string": "", "date": f' office:date-value="{cell}"', "float": f' office:value="{cell}"'}[kind]
    text = escape(str(cell)).replace(" ", "<text:s/>")
    return f'<table:table-cell office:value-type="{kind}"{value}><text:p>{text}</text:p></table:table-cell>'


def _ods(rows, path):
    body = "".join(f"<table:table-row>{''.join(map(_ods_cell, row))}</table:table-row>" for row in rows)
    spaces = " ".join(f'xmlns:{n}="urn:oasis:names:tc:opendocument:xmlns:{n}:1.0"' for n in ("office", "table", "text"))
    content = (
        f'<office:document-content {spaces}><office:body><office:spreadsheet><table:table table:name="S">{body}'
        "</table:table></office:spreadsheet></office:body></office:document-content>"
    )
    kind = "application/vnd.oasis.opendocument.spreadsheet"
    path.write_bytes(zipped({"mimetype": kind, "META-INF/manifest.xml": "<manifest/>", "content.xml": content}))


def _record(kind, data=b""):
    def varint(n):
        return bytes([n]) if n < 128 else bytes([n & 127 | 128]) + varint(n >> 7)

    return varint(kind) + varint(len(data)) + data


def _wide(text):
    data = text.encode("utf-16-le")
    return struct.pack("<I", len(data) // 2) + data


def _xlsb(rows, path):
    """The fewest records of [MS-XLSB] that make a sheet. Dates go in as text."""
    sheet = _record(129) + _record(148, struct.pack("<4I", 0, len(rows) - 1, 0, len(rows[0]) - 1)) + _record(145)
    for number, row in enumerate(rows):
        sheet += _record(0, struct.pack("<I", number) + bytes(13))
        for column, cell in enumerate(row):
            place = struct.pack("<II", column, 0)
            is_number = isinstance(cell, int | float)
            sheet += _record(5, place + struct.pack("<d", cell)) if is_number else _record(6, place + _wide(str(cell)))
    book = _record(131) + _record(143) + _record(156, struct.pack("<II", 0, 1) + _wide("r1") + _wide("S"))
    links = '<Relationships><Relationship Id="{}" Type="{}/{}" Target="{}"/></Relationships>'
    parts = {
        "_rels/.rels": links.format("r0", _OFFICE, "officeDocument", "xl/workbook.bin"),
        "xl/workbook.bin": book + _record(144) + _record(157) + _record(132),
        "xl/_rels/workbook.bin.rels": links.format("r1", _OFFICE, "worksheet", "worksheets/sheet1.bin"),
        "xl/worksheets/sheet1.bin": sheet + _record(146) + _record(130),
    }
    path.write_bytes(zipped(parts))


def _statistical(write):
    return lambda rows, path: write(pd.DataFrame(rows[1:], columns=rows[0]), str(path))


def _packed(pack):
    return lambda rows, path: path.write_bytes(pack(delimited(rows).encode()))


WRITERS = {
    "csv": _packed(bytes),
    "csv.gz": _packed(lambda data: gzip.compress(data, mtime=0)),
    "csv.bz2": _packed(lambda data: bz2.compress(data, 1)),
    "csv.xz": _packed(lzma.compress),
    "zip": _packed(lambda data: zipped({"README.txt": "About", "__MACOSX/._t.csv": "", "export/t.csv": data})),
    "parquet": lambda rows, path: pq.write_table(pa.table(list(map(list, zip(*rows[1:], strict=True))), rows[0]), path),
    "xlsx": _xlsx,
    "xlsb": _xlsb,
    "ods": _ods,
    "dta": _statistical(pyreadstat.write_dta),
    "sav": _statistical(pyreadstat.write_sav),
    "xpt": _statistical(pyreadstat.write_xport),
}
FORMATS = [*WRITERS, "xls", "sas7bdat"]


def cohort_as(format, folder):
    if format not in WRITERS:
        return SAMPLES / f"cohort.{format}"
    WRITERS[format](COHORT, folder / f"cohort.{format}")
    return folder / f"cohort.{format}"


def reread(path, recorded):
    return reopen(path, recorded).table()
