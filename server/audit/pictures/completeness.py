"""A picture of how many cells of each attribute are filled."""

from collections.abc import Iterator, Sequence

from harmolog.server.audit.checks import Completeness
from harmolog.server.audit.pictures import svg
from harmolog.server.audit.pictures.svg import element, text

_WIDTH, _NAME, _BAR, _ROW, _SIZE = 860, 290, 380, 20, 12
_ROWS_A_PICTURE = 10


def completeness_svgs(columns: Sequence[Completeness], rows: int) -> list[str]:
    """Several short pictures to stand one under another, because a tall one cannot be broken across pages."""
    pictures = []
    for start in range(0, len(columns), _ROWS_A_PICTURE):
        some = columns[start : start + _ROWS_A_PICTURE]
        parts = [part for at, column in enumerate(some) for part in _bar(column, rows, _ROW * at)]
        title = "Filled cells of " + ", ".join(column.attribute for column in some)
        pictures.append(svg.picture(_WIDTH, _ROW * len(some), title, *parts, class_="columns", role="img"))
    return pictures


def _bar(column: Completeness, rows: int, top: int) -> Iterator[str]:
    line = {"y": top + 14, "font_size": _SIZE, "fill": "currentColor"}
    yield text("text", svg.clipped(column.attribute, _NAME - 10, _SIZE), x=1, **line)
    for width, fill in ((_BAR, svg.GREY.fill), (_BAR * column.filled // max(rows, 1), svg.TEAL.stroke)):
        yield element("rect", x=_NAME, y=top + 4, width=width, height=12, fill=fill)
    label = f"{100 * column.filled // max(rows, 1)}% ({column.filled:,}), {column.distinct:,} distinct"
    yield text("text", label, x=_NAME + _BAR + 10, **line)
