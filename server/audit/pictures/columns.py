"""A picture from source columns to the attributes that they fill."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from harmolog.server.audit.pictures import svg
from harmolog.server.audit.pictures.svg import element, text

_WIDTH, _BOX, _HEIGHT, _ROW, _SIZE = 860, 290, 24, 30, 12
_ROWS_A_PICTURE = 6
TINTS = {"user": svg.GREEN, "precedent": svg.BLUE, "rule": svg.GREY, "llm": svg.PURPLE}


class Flow(NamedTuple):
    column: str
    attribute: str
    by: str
    label: str
    """Stands on the line, and says in words what its colour says."""


def columns_svgs(flows: Sequence[Flow]) -> list[str]:
    """Several short pictures to stand one under another, because a tall one cannot be broken across pages."""
    by_attribute = defaultdict(list)
    for flow in flows:
        by_attribute[flow.attribute].append(flow)
    pictures: list[list[list[Flow]]] = []
    for group in by_attribute.values():
        if not pictures or sum(map(len, pictures[-1])) + len(group) > _ROWS_A_PICTURE:
            pictures.append([])
        pictures[-1].append(group)
    return [_picture(groups) for groups in pictures]


def _picture(groups: Sequence[Sequence[Flow]]) -> str:
    parts, top = [], 0
    for group in groups:
        parts += list(_group(group, top))
        top += _ROW * len(group)
    title = "Source columns of " + ", ".join(group[0].attribute for group in groups)
    return svg.picture(_WIDTH, top, title, *parts, class_="columns", role="img")


def _group(flows: Sequence[Flow], top: int) -> Iterator[str]:
    right, middle = _WIDTH - _BOX - 1, top + _ROW * len(flows) // 2 + 3
    for index, flow in enumerate(flows):
        y, tint = top + _ROW * index + _ROW // 2 + 3, TINTS[flow.by]
        line = f"M{_BOX + 1} {y}H{right - 56}C{right - 26} {y} {right - 36} {middle} {right - 6} {middle}"
        yield element("path", d=line, fill="none", stroke=tint.stroke, stroke_width=1.6)
        label = svg.clipped(flow.label, right - _BOX - 50, 11)
        yield text("text", label, x=_BOX + 12, y=y - 5, font_size=11, fill="currentColor")
        yield _box(flow.column, 1, y - 3, svg.GREY)
    yield element("path", d=f"M{right} {middle}l-8 -4v8z", fill=svg.LINE)
    yield _box(flows[0].attribute, right, middle - 3, svg.TEAL)


def _box(name: str, x: int, middle: int, tint: svg.Tint) -> str:
    frame = {"x": x, "y": middle - _HEIGHT // 2, "width": _BOX, "height": _HEIGHT, "rx": 4}
    return element(
        "g",
        text("title", name),
        element("rect", **frame, fill=tint.fill, stroke=tint.stroke),
        text("text", svg.clipped(name, _BOX - 14, _SIZE), x=x + 8, y=middle + 4, font_size=_SIZE, fill=svg.INK),
    )
