"""An explanation, for people."""

from harmolog.server.cli.terminal import counted, say, when
from harmolog.server.operations.explain import Explanation


def print_explanation(explanation: Explanation) -> None:
    say(f"{explanation.attribute} is {explanation.result!r} in {counted(explanation.cells, 'cell')}", "bold")
    for source in explanation.sources[:3]:
        say(f"From {source.value!r} in {source.dataset}, column {source.column}, row {source.row}")
    for step in explanation.steps:
        say(f"{when(step.time)}  {step.summary}")
    for note in explanation.notes:
        say(f"Note: {note}", "dim")
