"""A story as a picture: its steps from top to bottom, and beside them a rail from each to those that it led to."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC

from harmolog.server.audit.pictures import svg
from harmolog.server.audit.pictures.svg import element, text
from harmolog.server.runs.story import Step

_WIDTH, _MARGIN, _GAP, _PADDING, _LINE, _LANE, _BEND = 600, 6, 10, 12, 18, 12, 7
_MOST_LINES = 6
_TINTS = {
    "dataset": svg.BLUE,
    "output": svg.TEAL,
    "export": svg.TEAL,
    "call": svg.PURPLE,
    "decision": svg.GREEN,
    "question": svg.AMBER,
    "retraction": svg.RED,
    "erasure": svg.RED,
}
_BY = {"user": "by a person", "precedent": "by precedent", "rule": "by rule", "llm": "by a model"}


@dataclass(frozen=True)
class _Card:
    step: Step
    top: int
    lines: list[str]

    @property
    def height(self) -> int:
        return 32 + _LINE * len(self.lines)

    @property
    def tint(self) -> svg.Tint:
        return _TINTS.get(self.step.type, svg.GREY)


def lineage_svg(steps: Sequence[Step], link: Callable[[Step], str] | None = None) -> str:
    """`link` gives the address that a step's box leads to. A box has the classes `step` and `step-TYPE`."""
    cards = _cards(steps)
    rails = _rails(cards)
    left = _MARGIN + _LANE * (max((lane for _, _, lane in rails), default=-2) + 2)
    height = (cards[-1].top + cards[-1].height if cards else 0) + _MARGIN
    boxes = [_box(card, left) for card in cards]
    if link:
        boxes = [element("a", box, href=link(card.step)) for card, box in zip(cards, boxes, strict=True)]
    lines = [_rail(cause, effects, left, lane) for cause, effects, lane in rails]
    title = f"Lineage in {len(cards)} steps, oldest first"
    return svg.picture(left + _WIDTH + _MARGIN, height, title, *lines, *boxes, class_="lineage", role="group")


def _cards(steps: Sequence[Step]) -> list[_Card]:
    cards, top = [], _MARGIN
    for step in steps:
        cards.append(_Card(step, top, svg.wrapped(step.summary, _WIDTH - 2 * _PADDING, _MOST_LINES)))
        top += cards[-1].height + _GAP
    return cards


def _rails(cards: Sequence[_Card]) -> list[tuple[_Card, list[_Card], int]]:
    """Each cause with its effects and its lane. Short rails take the inner lanes, so that few lines cross."""
    spans = [(cause, [c for c in cards if cause.step.id in c.step.causes and c.top > cause.top]) for cause in cards]
    rails: list[tuple[_Card, list[_Card], int]] = []
    for cause, effects in sorted((s for s in spans if s[1]), key=lambda span: span[1][-1].top - span[0].top):
        taken = {lane for other, ends, lane in rails if other.top < effects[-1].top and cause.top < ends[-1].top}
        rails.append((cause, effects, next(lane for lane in range(len(rails) + 1) if lane not in taken)))
    return rails


def _rail(cause: _Card, effects: Sequence[_Card], left: int, lane: int) -> str:
    x, start = left - _LANE * (lane + 1) - 6, cause.top + cause.height - 12
    path = f"M{left} {start}H{x + _BEND}q-{_BEND} 0 -{_BEND} {_BEND}V{effects[-1].top + 16 - _BEND}"
    path += "".join(f"M{x} {effect.top + 16 - _BEND}q0 {_BEND} {_BEND} {_BEND}H{left - 6}" for effect in effects)
    heads = "".join(f"M{left} {effect.top + 16}l-7 -4v8z" for effect in effects)
    return element(
        "g",
        element("path", d=path, fill="none", stroke=cause.tint.stroke, stroke_width=1.5),
        element("path", d=heads, fill=svg.LINE),
        class_="rail",
    )


def _box(card: _Card, left: int) -> str:
    step, x, y = card.step, left + _PADDING, card.top + 19
    ended = {"stroke_dasharray": "5 3"} if step.decision and step.decision.standing != "current" else {}
    frame = {"x": left, "y": card.top, "width": _WIDTH, "height": card.height, "rx": 6}
    signature = f"{svg.clipped(step.agent, 150, 11)} · {step.time.astimezone(UTC):%Y-%m-%d %H:%M:%S} UTC"
    return element(
        "g",
        text("title", f"{step.id}: {step.summary}"),
        element("rect", **frame, fill=card.tint.fill, stroke=card.tint.stroke, **ended),
        text("text", _heading(step), x=x, y=y, fill=svg.INK, font_size=11, font_weight=700, class_="heading"),
        text("text", signature, x=left + _WIDTH - _PADDING, y=y, fill=svg.FAINT, font_size=11, text_anchor="end"),
        *(text("text", line, x=x, y=y + _LINE * n + 1, fill=svg.INK) for n, line in enumerate(card.lines, start=1)),
        class_=f"step step-{step.type}",
        data_id=step.id,
    )


def _heading(step: Step) -> str:
    decision = step.decision
    by = _BY[decision.by] if decision and decision.by else ""
    ended = decision.standing if decision and decision.standing != "current" and step.type == "decision" else ""
    return " ".join(filter(None, (step.type.capitalize(), by, ended and f"({ended})")))
