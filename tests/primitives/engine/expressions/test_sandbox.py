import subprocess
import sys

import pytest

from harmolog.primitives.engine.expressions import sandbox
from harmolog.primitives.engine.expressions.code import CodeError, read_definition
from harmolog.primitives.engine.expressions.values import Uncomputable


def results(code, *texts):
    return sandbox.run_code(read_definition(code), [texts])


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("def f(x):\n  while True: pass", "endless loop"),
        ("def f(x):\n  try:\n    while True: pass\n  except BaseException:\n    return x", "endless loop"),
        ("while True: pass\ndef f(x): return x", "endless loop"),
        ("def f(x): return x * 10**10", "more than 128 MB"),
        ("def f(x): return 10 ** 10 ** 10", "more than 128 MB"),
        ("def f(x): return f(x)", "200 calls deep"),
        ("import os\ndef f(x): return os.getcwd()", "Line 1 imports os"),
        ("def f(x):\n  from random import random\n  return random()", "Line 2 imports random"),
        ("def f(x): return open(x).read()", "no files"),
        ("from datetime import date\ndef f(x): return date.today().year", "calls date.today"),
        ("import datetime\ndef f(x):\n  try: datetime.datetime.now()\n  except Exception: return x", "no files"),
        ("n = 0\ndef f(x):\n  global n", "`global`"),
        ("def f(x) return x", "not valid Python"),
        ("return 1\ndef f(x): return x", "not valid Python"),
        ("x = 1", "defines no function"),
        ("def f(*x): return 1", "one plain parameter"),
        ("def f(x): yield x", "cannot be defined"),
        ("def f(x): return " + "-" * 19_000 + "1", "too deeply nested"),
        ("def f(x): return x" + " " * 20_000, "the limit is 20,000"),
    ],
    ids=lambda text: text[:40],
)
def test_code_that_breaks_a_limit_ends_in_a_clear_error_that_quotes_no_cell(code, message, monkeypatch):
    monkeypatch.setattr(sandbox, "SECONDS", 0.2)
    with pytest.raises(CodeError, match=message) as raised:
        results(code, "Jane Roe")
    assert "Jane" not in str(raised.value)


def test_the_interpreter_refuses_a_file_where_the_early_check_is_passed(tmp_path):
    (tmp_path / "secret").write_text("hidden")
    with pytest.raises(CodeError, match="calls open, but has no files"):
        results("def other(open): pass\ndef f(x): return open(x).read()", str(tmp_path / "secret"))


@pytest.mark.parametrize(
    ("returned", "expected"),
    [("None", ""), ("True", "yes"), ("12", "12"), ("2.0", "2"), ("1e-7", "0.0000001"), ("'007'", "007"), ("-0.0", "0")],
)
def test_results_become_plain_text(returned, expected):
    assert results(f"def f(x): return {returned}", "a") == [expected]


@pytest.mark.parametrize(
    ("returned", "why"),
    [
        ("x * 10**7", "more than 10,000 characters"),
        ("10 ** 5000", "60 digits"),
        ("[x]", "returned a list"),
        ("float('nan')", "returned nan"),
        ("chr(0)", "NUL"),
        ("int(x)", "raised ValueError"),
    ],
)
def test_a_result_that_cannot_be_a_cell_fails_that_value_alone(returned, why):
    failure, fine = results(f"def f(x): return x if x == 'b' else {returned}", "a", "b")
    assert isinstance(failure, Uncomputable)
    assert why in str(failure)
    assert fine == "b"


def test_no_value_leaves_anything_behind_for_the_next():
    code = "seen = []\ndef f(x, more=[]):\n  seen.append(x)\n  more.append(x)\n  return len(seen) + len(more)"
    assert results(code, "a", "b", "c") == ["2", "2", "2"]


def test_code_keeps_its_long_strings_and_its_printing_to_itself(capfd):
    assert results('T = """a\r\n b"""\r\ndef f(x):\r\n\tprint(x)\r\n\treturn T + "\\d"', "a") == ["a\n b\\d"]
    assert capfd.readouterr() == ("", "")


def test_values_keep_their_order_across_batches():
    assert results("def f(x): return int(x) * 2", *map(str, range(2500))) == [str(2 * n) for n in range(2500)]


def test_a_spec_without_code_never_imports_the_sandbox():
    script = "import sys, harmolog.primitives.engine.local.replay; print([m for m in sys.modules if 'sandbox' in m])"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"
