"""A report as one HTML file that needs nothing else."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime
from functools import cache

from jinja2 import Environment
from markupsafe import Markup

from harmolog.lineage.decisions.decision import ANY_COLUMN
from harmolog.primitives.wording import counted
from harmolog.server.audit.pictures.columns import Flow, columns_svgs
from harmolog.server.audit.pictures.completeness import completeness_svgs
from harmolog.server.audit.pictures.svg import visible
from harmolog.server.audit.report.content import Entry, Report
from harmolog.server.audit.report.signature import blank_signature, sign
from harmolog.server.audit.signing import SigningKey
from harmolog.server.runs.kinds.coalesce import CoalesceDecision
from harmolog.server.runs.kinds.registry import KINDS
from harmolog.server.templating import html_templates

_DECIDERS = {"user": "person", "precedent": "precedent", "rule": "rule", "llm": "model"}
_FEW = 3
_Mapping = tuple[str | None, str | None, str | None]


def report_file(report: Report, format: str, key: SigningKey | None) -> bytes:
    """As `html` or `json`."""
    blank = key and blank_signature(report.head.hash, key)
    report = report.model_copy(update={"signature": blank, "fingerprint": key and key.public.fingerprint})
    text = (report.model_dump_json(indent=2) if format == "json" else _html(report)) + "\n"
    return sign(text, blank, key) if key and blank else text.encode()


def _html(report: Report) -> str:
    sections = _sections(report)
    return (
        _environment()
        .get_template("report.html")
        .render(
            report=report,
            entries={entry.id: entry for entry in report.decisions},
            sections=sections,
            signed=report.sign_offs[-1].time if report.sign_offs else None,
            unfitting=_unfitting(report),
            pictures=[Markup(picture) for picture in columns_svgs(list(_flows(report)))],
            bars=[Markup(picture) for picture in completeness_svgs(report.completeness, report.output.rows)],
            deciders=_DECIDERS,
        )
    )


@cache
def _environment() -> Environment:
    environment = html_templates(__package__, finalize=_shown)
    environment.filters |= {"counted": counted, "when": _when, "number": "{:,}".format}
    environment.globals["wording"] = _wording
    return environment


def _wording(entry: Entry, **parts: str) -> Markup:
    kind = KINDS[entry.kind]
    return Markup(kind.reported).format(label=kind.label, **parts).strip(",: ")


def _shown(value: object) -> object:
    return "" if value is None else visible(value) if type(value) is str else value


def _when(time: datetime | None) -> str:
    return f"{time.astimezone(UTC):%Y-%m-%d %H:%M:%S}" if time else ""


def _column_name(report: Report, entry: Entry) -> str:
    return f"{entry.dataset}: {entry.column}" if len(report.sources) > 1 else entry.column or ""


def _sections(report: Report) -> dict[str, list[Entry]]:
    """The decisions under their headings. Questions and what was left out have a part of their own."""
    sections, elsewhere = defaultdict(list), {*report.open, *report.left_out}
    for entry in (entry for entry in report.decisions if entry.id not in elsewhere):
        if KINDS[entry.kind].shapes:
            heading = "Shaping the tables"
        elif KINDS[entry.kind].about_rows:
            heading = "Checks"
        elif entry.kind == CoalesceDecision.name or entry.column == ANY_COLUMN:
            heading = "Across columns"
        else:
            heading = " → ".join(filter(None, (_column_name(report, entry), entry.attribute)))
        sections[heading].append(entry)
    return sections


def _unfitting(report: Report) -> list[list[Entry]]:
    """The columns that a rule left out, in groups that share all but their names. A wide table has hundreds."""
    groups = defaultdict(list)
    for entry in report.decisions:
        if (entry.kind, entry.status, entry.by) == ("column", "unmatched", "rule") and entry.standing == "current":
            groups[entry.dataset, entry.author, entry.time, entry.reason, entry.unreviewed].append(entry)
    return [group for group in groups.values() if len(group) > _FEW and not group[0].unreviewed]


def _flows(report: Report) -> Iterator[Flow]:
    under: dict[_Mapping, list[Entry]] = defaultdict(list)
    for entry in report.decisions:
        under[entry.dataset, entry.column, entry.attribute].append(entry)
    for entry in report.decisions:
        if entry.kind == "column" and entry.attribute and entry.by and entry.status == "accepted":
            label = (
                f"{_DECIDERS[entry.by]}'s choice · {_treatment(under[entry.dataset, entry.column, entry.attribute])}"
            )
            yield Flow(_column_name(report, entry), entry.attribute, entry.by, label)


def _treatment(entries: list[Entry]) -> str:
    values: Counter[str] = Counter(entry.status for entry in entries if entry.kind == "value")
    parts = [f"from {entry.target}" if entry.target else "unit open" for entry in entries if entry.kind == "unit"]
    parts += [counted(values["accepted"], "value")] if values["accepted"] else []
    parts += [
        f"{values[status]:,} {word}" for status, word in (("open", "open"), ("unmatched", "out")) if values[status]
    ]
    return ", ".join(parts) or "copied"
