"""Questions per study, with and without memory, as SVG."""

from collections.abc import Iterator, Sequence

_LEFT, _TOP, _WIDTH, _HEIGHT = 44, 58, 744, 220
_WITHOUT, _WITH = "#c3c8cf", "#1b5e9e"


def questions_plot(without: Sequence[int], with_memory: Sequence[int]) -> str:
    top = 10 * (max(*without, *with_memory) // 10 + 1)
    parts = [
        '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 800 324" font-family="sans-serif" font-size="12">',
        "<title>Questions per study, with and without memory</title>",
        '<rect width="800" height="324" fill="#fff"/>',
        _text(_LEFT, 22, '<tspan font-size="15" font-weight="bold">Questions on values, per study</tspan>'),
        *_legend(_LEFT, _WITHOUT, f"Without memory: {sum(without)} in all"),
        *_legend(_LEFT + 210, _WITH, f"With memory: {sum(with_memory)} in all"),
        *_axes(top, len(without)),
        *_bars(without, top, _WITHOUT, 0.9),
        *_bars(with_memory, top, _WITH, 0.5),
    ]
    return "\n".join([*parts, "</svg>\n"])


def _text(x: float, y: float, text: str, anchor: str = "start") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}" fill="#222">{text}</text>'


def _legend(x: int, colour: str, label: str) -> list[str]:
    return [f'<rect x="{x}" y="33" width="11" height="11" fill="{colour}"/>', _text(x + 16, 43, label)]


def _axes(top: int, studies: int) -> Iterator[str]:
    for count in range(0, top + 1, 10):
        y = _TOP + _HEIGHT * (1 - count / top)
        yield f'<path d="M{_LEFT} {y:.1f}h{_WIDTH}" stroke="#e4e6ea"/>' + _text(_LEFT - 8, y + 4, str(count), "end")
    for study in (1, *range(10, studies + 1, 10)):
        yield _text(_LEFT + (study - 0.5) * _WIDTH / studies, _TOP + _HEIGHT + 16, str(study), "middle")
    yield _text(_LEFT + _WIDTH / 2, _TOP + _HEIGHT + 36, "Study, in alphabetical order", "middle")


def _bars(counts: Sequence[int], top: int, colour: str, share: float) -> list[str]:
    step = _WIDTH / len(counts)
    strokes = (
        f"M{_LEFT + (index + 0.5) * step:.1f} {_TOP + _HEIGHT}v-{_HEIGHT * count / top:.1f}"
        for index, count in enumerate(counts)
        if count
    )
    return [f'<path d="{"".join(strokes)}" stroke="{colour}" stroke-width="{share * step:.1f}"/>']
