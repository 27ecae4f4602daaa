import ast
import re

from tests.shared_data import ROOT


def test_the_manuals_example_gives_what_it_shows():
    example = re.search(r"```python\n(.*?)```", (ROOT / "docs/reference/standards.md").read_text("utf-8"), re.DOTALL)[1]
    names = {}
    exec(example, names)
    shown = [line.split("  # ") for line in example.splitlines() if "  # " in line]
    assert shown
    assert [eval(code, names) for code, _ in shown] == [ast.literal_eval(result) for _, result in shown]
