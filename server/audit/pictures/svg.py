"""Writing SVG in which any text stays text."""

import re
import unicodedata
from html import escape
from typing import NamedTuple

INK, FAINT, LINE = "#1c2530", "#4f5b69", "#7f8a98"
_FONT = "system-ui, -apple-system, 'Segoe UI', Helvetica, Arial, sans-serif"
# What XML cannot hold, and the marks that would reorder the text around them.
_UNSHOWN = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


class Tint(NamedTuple):
    """Boxes are opaque and strokes of a middle tone, so that a picture reads on a light page and on a dark one."""

    fill: str
    stroke: str


BLUE, GREEN, PURPLE = Tint("#e8f0fc", "#3f7bd0"), Tint("#e6f4ec", "#2f9161"), Tint("#f1ebfb", "#8d68cf")
AMBER, RED, GREY = Tint("#fdf3dc", "#b98113"), Tint("#fcebea", "#d2544b"), Tint("#f2f4f7", LINE)
TEAL = Tint("#e2f4f5", "#22909a")


def visible(text: str) -> str:
    return _UNSHOWN.sub(lambda found: repr(found.group())[1:-1], text)


def element(name: str, *children: str, **attributes: object) -> str:
    """`children` are markup. In an attribute's name `_` stands for `-`, and a last one is dropped."""
    written = "".join(
        f' {key.rstrip("_").replace("_", "-")}="{escape(visible(str(value)))}"' for key, value in attributes.items()
    )
    return f"<{name}{written}>{''.join(children)}</{name}>"


def text(name: str, content: str, **attributes: object) -> str:
    return element(name, escape(visible(content)), **attributes)


def picture(width: int, height: int, title: str, *children: str, **attributes: object) -> str:
    frame = {
        "xmlns": "http://www.w3.org/2000/svg",
        "viewBox": f"0 0 {width} {height}",
        "width": width,
        "height": height,
    }
    return element("svg", *children, **frame, aria_label=title, font_family=_FONT, font_size=13, **attributes)


def text_width(content: str, size: float = 13) -> float:
    """An estimate that errs on the wide side, since the reader's font is not known."""
    return size * sum(map(_ems, content))


def _ems(character: str) -> float:
    if unicodedata.east_asian_width(character) in "WF" or character in "MWmw@%…":
        return 1.0
    return 0.35 if character in " iljtfr.,:;'!|()" else 0.73 if character.isupper() else 0.62


def clipped(content: str, width: float, size: float = 13) -> str:
    shown = visible(content[:400])
    return shown if text_width(shown, size) <= width else shown[: _fitting(shown, width - size, size)] + "…"


def wrapped(content: str, width: float, most: int) -> list[str]:
    """At most `most` lines, broken at spaces where there are any."""
    rest = visible(content[: 400 * most])
    lines: list[str] = []
    while len(lines) < most - 1 and (end := _fitting(rest, width, 13)) < len(rest):
        space = rest.rfind(" ", 0, end + 1)
        end = space if space > end // 2 else end
        lines.append(rest[:end])
        rest = rest[end:].lstrip()
    return [*lines, clipped(rest, width)] if rest else lines


def _fitting(content: str, width: float, size: float) -> int:
    for index, character in enumerate(content):
        width -= size * _ems(character)
        if width < 0:
            return index
    return len(content)
