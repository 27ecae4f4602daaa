"""What a step did to the rows."""

from collections import Counter
from dataclasses import dataclass, field

from pydantic import BaseModel, ConfigDict

from harmolog.primitives.engine.spec.sentences import describe_step, quoted
from harmolog.primitives.engine.spec.steps import Derive, Filter, Join, Step
from harmolog.primitives.wording import counted


class StepReport(BaseModel):
    """Counts only, so that a report holds no cell of a source."""

    model_config = ConfigDict(frozen=True, use_attribute_docstrings=True, defer_build=True)

    step: int
    """The step's index among those given."""
    rows_before: int = 0
    rows_after: int = 0
    dropped: int = 0
    """Rows that are gone; for a join, of both sides; for an unpivot, the empty cells that made no row."""
    unmatched_left: int = 0
    unmatched_right: int = 0
    empty: int = 0
    """Rows where the expression is empty, as it is when it rests on an empty cell."""
    uncomputed: int = 0
    """Rows where the expression cannot be computed, and `if_error` gave its fallback."""
    summary: str = ""


@dataclass
class Tally:
    """A report in the making, summed over batches. The counts are named as the fields of a report."""

    counts: Counter[str] = field(default_factory=Counter)
    unseen: list[str] | None = None
    """The values that a filter lists and no row has had."""

    def add(self, **counts: int) -> None:
        self.counts.update({name: int(count) for name, count in counts.items()})

    def report(self, index: int, step: Step) -> StepReport:
        report = StepReport.model_validate({"step": index, **self.counts})
        sentences = [describe_step(step), _effect(step, report)]
        if report.uncomputed:
            sentences.append(
                f"It could not be computed for {counted(report.uncomputed, 'row')}, which took the fallback."
            )
        if self.unseen:
            sentences.append(f"No row has {quoted(self.unseen)}.")
        return report.model_copy(update={"summary": " ".join(sentences)})


def _effect(step: Step, report: StepReport) -> str:
    if isinstance(step, Derive):
        return f"Of {counted(report.rows_after, 'cell')}, {report.empty:,} came out empty."
    effect = f"{counted(report.rows_before, 'row')} became {report.rows_after:,}, with {report.dropped:,} dropped"
    if isinstance(step, Join):
        return (
            f"{effect}; unmatched: {counted(report.unmatched_left, 'row')} of {step.dataset} "
            f"and {report.unmatched_right:,} of {step.right}."
        )
    if isinstance(step, Filter) and report.empty:
        fate = "dropped" if step.action == "keep" else "kept"
        return f"{effect}; {counted(report.empty, 'row')} with an empty cell {fate}."
    return f"{effect}."
