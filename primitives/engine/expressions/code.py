"""`python("def ...", x, ...)`: a function of cells' text, for what the library lacks, checked without running it.

These checks give early and clear errors, and keep results repeatable. What confines the code is the sandbox.
"""

import ast
import re
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from harmolog.primitives.engine.expressions.tree import Call, Expression, Text, call, nodes
from harmolog.primitives.errors import InputError

PYTHON = "python"
_DEFINITION = re.compile(r"^def\s+\w+\s*\(", re.MULTILINE)
MODULES = ("collections", "datetime", "functools", "itertools", "json", "math", "re", "statistics", "unicodedata")
LONGEST_CODE = 20_000
_FORBIDDEN_NAMES = {"open", "input", "eval", "exec", "compile", "globals", "locals", "id", "hash", "__import__"}
_EXAMPLE = "Write one such as: def first_word(text): return text.split()[0]"


class CodeError(InputError):
    """A function that cannot be used at all. The message quotes no cell."""


@dataclass(frozen=True)
class Definition:
    name: str
    parameters: tuple[str, ...]
    body: str
    """All of the code, indented line for line, to stand inside another function."""


def is_code(text: str) -> bool:
    """Whether a transform was typed as a bare function, and not as an expression."""
    return bool(_DEFINITION.search(text.strip())) and not re.match(r"\s*=?\s*\w+\(", text)


def code_call(code: str, arguments: Sequence[Expression]) -> Call:
    return call(PYTHON, Text(text=code), *arguments)


def find_code(expression: Expression) -> Call | None:
    """The first call of a function in an expression."""
    return next((node for node in nodes(expression) if isinstance(node, Call) and node.function == PYTHON), None)


def code_of(node: Call) -> str:
    assert isinstance(node.arguments[0], Text)
    return node.arguments[0].text


def check_code(node: Call) -> None:
    definition, given = read_definition(code_of(node)), len(node.arguments) - 1
    if given != len(names := definition.parameters):
        raise CodeError(
            f"The function {definition.name} takes {len(names)} of the columns ({', '.join(names)}), "
            f"and is given {given}. Give it one parameter for each column."
        )


@lru_cache(maxsize=64)
def read_definition(code: str) -> Definition:
    """The last function that the code defines is the one that is called."""
    lines = re.split(r"\r\n|\r|\n", code)
    tree = _parse("\n".join(lines))
    functions = [node for node in tree.body if isinstance(node, ast.FunctionDef)]
    if not functions:
        raise CodeError(f"The code defines no function. {_EXAMPLE}")
    _check_purity(tree)
    return Definition(functions[-1].name, _parameters(functions[-1]), _indented(lines, tree))


def _parse(code: str) -> ast.Module:
    if len(code) > LONGEST_CODE:
        raise CodeError(f"The code has {len(code):,} characters, and the limit is {LONGEST_CODE:,}.")
    try:
        with warnings.catch_warnings(action="ignore"):
            compile(code, "function", "exec", dont_inherit=True)  # Finds what parsing does not: a stray `return`.
            return ast.parse(code)
    except SyntaxError as error:
        raise CodeError(f"The code is not valid Python: {error.msg} (line {error.lineno or 1}). {_EXAMPLE}") from None
    except (RecursionError, MemoryError, ValueError):
        raise CodeError("The code cannot be read: it is too deeply nested, or is not text.") from None


def _parameters(function: ast.FunctionDef) -> tuple[str, ...]:
    given = function.args
    names = tuple(parameter.arg for parameter in (*given.posonlyargs, *given.args))
    if given.vararg or given.kwarg or given.kwonlyargs or not names:
        raise CodeError(f"The function {function.name} must take one plain parameter for each column that it reads.")
    return names


def _check_purity(tree: ast.Module) -> None:
    nodes = list(ast.walk(tree))
    bound = {node.arg for node in nodes if isinstance(node, ast.arg)}
    bound |= {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    for node in nodes:
        if isinstance(node, ast.Import | ast.ImportFrom):
            _check_import(node)
        elif isinstance(node, ast.Global):
            raise CodeError(f"Line {node.lineno} uses `global`. A function's result must rest on its arguments alone.")
        elif isinstance(node, ast.Name) and node.id in _FORBIDDEN_NAMES and node.id not in bound:
            raise CodeError(
                f"Line {node.lineno} uses `{node.id}`. A function has no files, and its result must rest on its "
                "arguments alone."
            )


def _check_import(node: ast.Import | ast.ImportFrom) -> None:
    names = [alias.name for alias in node.names]
    for module in names if isinstance(node, ast.Import) else ["." * node.level + (node.module or "")]:
        if module not in MODULES:
            raise CodeError(f"Line {node.lineno} imports {module}. A function may import only {', '.join(MODULES)}.")
    if "*" in names:
        raise CodeError(f"Line {node.lineno} imports *. Name what it needs.")


def _indented(lines: list[str], tree: ast.Module) -> str:
    """A line that continues a string is part of its text, and stays as it is."""
    strings = [node for node in ast.walk(tree) if isinstance(node, ast.Constant | ast.JoinedStr)]
    within = {number for node in strings for number in range(node.lineno + 1, (node.end_lineno or 0) + 1)}
    return "\n".join(line if number in within else f"\t{line}" for number, line in enumerate(lines, start=1))
