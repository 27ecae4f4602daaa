"""Expressions as a curator types them, much as in a spreadsheet formula."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from harmolog.primitives.engine.expressions.functions import check_expression
from harmolog.primitives.engine.expressions.tree import Call, Column, Expression, Number, Text, call
from harmolog.primitives.errors import InputError, UnknownName

FindColumn = Callable[[str | None, str], Column]
"""Gives the column of a name, in a named dataset or in none."""

_NAME = r"[^\W\d][\w.]*"
_TOKEN = re.compile(
    rf"""(?P<date>[0-9]{{4}}([-/])[0-9]{{1,2}}\2[0-9]{{1,2}}\b|[0-9]{{1,2}}([-/.])[0-9]{{1,2}}\3[0-9]{{4}}\b)
    |(?P<code>0[0-9]+\b(?!\.))
    |(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?)
    |(?P<text>"(?:[^"]|"")*"|'(?:[^']|'')*'|“[^”]*”|‘[^’]*’)
    |(?P<column>\[(?:[^\]]|\]\])*\])
    |(?P<name>{_NAME})
    |(?P<sign>\*\*|<=|>=|<>|!=|==|\S)""",
    re.VERBOSE,
)
# Each operator's function, and how tightly it binds. An expression is written back with a function's first operator.
OPERATORS = {
    "or": ("or", 1),
    "and": ("and", 2),
    **dict.fromkeys(("=", "=="), ("equal", 4)),
    **dict.fromkeys(("!=", "<>", "≠"), ("not_equal", 4)),
    **dict.fromkeys(("<=", "≤"), ("at_most", 4)),
    **dict.fromkeys((">=", "≥"), ("at_least", 4)),
    "<": ("less", 4),
    ">": ("greater", 4),
    "&": ("concat", 5),
    "+": ("add", 6),
    **dict.fromkeys(("-", "−"), ("subtract", 6)),
    **dict.fromkeys(("*", "×"), ("multiply", 7)),
    **dict.fromkeys(("/", "÷"), ("divide", 7)),
    **dict.fromkeys(("^", "**"), ("power", 9)),
}
_WRITTEN = {function: (sign, power) for sign, (function, power) in reversed(OPERATORS.items())}
_ALIASES = {"iferror": "if_error", "concatenate": "concat", "ceiling": "ceil", "substitute": "replace"}
_ALIASES |= {"len": "length", "average": "mean", "isblank": "is_empty"}
_TRUTHS = {"true": "yes", "false": "no"}
_NOT, _COMPARISON, _NEGATION, _POWER = 3, 4, 8, 9
_DEEPEST = 60


def parse_expression(text: str, find_column: FindColumn, more: Mapping[str, str] | None = None) -> Expression:
    parser = _Parser(text.strip().removeprefix("="), find_column)
    expression = parser.expression(0, 0)
    parser.expect("", "an operator (put a name with spaces in [brackets], and text in quotes)")
    check_expression(expression, more)
    return expression


def expression_text(expression: Expression, *, within: int = 0) -> str:
    """The expression as it could be typed. `within` is how tightly the operator around it binds."""
    if isinstance(expression, Column):
        return ".".join(f"[{name.replace(']', ']]')}]" for name in (expression.dataset, expression.column) if name)
    if isinstance(expression, Text):
        return '"' + expression.text.replace('"', '""') + '"'
    if isinstance(expression, Number):
        return f"({expression.number})" if expression.number.startswith("-") and within > _POWER else expression.number
    if expression.function not in _WRITTEN or len(expression.arguments) != 2:
        return f"{expression.function}({', '.join(map(expression_text, expression.arguments))})"
    (sign, power), (a, b) = _WRITTEN[expression.function], expression.arguments
    left = expression_text(a, within=power + (power in (_COMPARISON, _POWER)))
    text = f"{left} {sign} {expression_text(b, within=power + 1)}"
    return f"({text})" if power < within else text


@dataclass(frozen=True)
class _Token:
    kind: str
    text: str
    start: int

    @property
    def word(self) -> str:
        return self.text.lower()

    @property
    def inner(self) -> str:
        """The text inside its quotes or brackets, where a doubled closing mark stands for one."""
        return self.text if self.kind == "name" else self.text[1:-1].replace(self.text[-1] * 2, self.text[-1])


class _Parser:
    def __init__(self, text: str, find_column: FindColumn) -> None:
        self.text, self.find_column = text, find_column
        tokens = [_Token(match.lastgroup or "", match[0], match.start()) for match in _TOKEN.finditer(text)]
        self.ahead = [_Token("end", "", len(text)), *reversed(tokens)]

    def expression(self, within: int, depth: int) -> Expression:
        left, last = self.operand(self.deeper(depth)), 0
        if within <= _COMPARISON and (membership := self.membership(left, depth)):
            left, last = membership, _COMPARISON
        while self.ahead[-1].word in OPERATORS:
            function, power = OPERATORS[self.ahead[-1].word]
            if power < within:
                break
            if power == last == _COMPARISON:
                raise self.fault("`and` between two comparisons")
            self.ahead.pop()
            depth, last = self.deeper(depth), power
            left = _operation(function, left, self.expression(power + (power != _POWER), depth))
        return left

    def membership(self, tested: Expression, depth: int) -> Expression | None:
        """`x in (a, b)` or `x not in (a, b)`, if that comes next."""
        words = [token.word for token in self.ahead[:-4:-1]]
        if words[:2] != ["in", "("] and words != ["not", "in", "("]:
            return None
        del self.ahead[-words.index("(") - 1 :]
        among = call("one_of", tested, *self.arguments(depth + 1))
        return call("not", among) if words[0] == "not" else among

    def operand(self, depth: int) -> Expression:
        if self.accept("-") or self.accept("−"):
            inner = self.expression(_NEGATION, depth)
            plain = isinstance(inner, Number) and not inner.number.startswith("-")
            return Number(number=f"-{expression_text(inner)}") if plain else call("negate", inner)
        if self.accept("("):
            inner = self.expression(0, depth)
            self.expect(")", "a closing parenthesis")
            return inner
        if self.ahead[-1].kind in ("sign", "end"):
            raise self.fault("a column, a number, a function, or text between two quotes")
        return self.term(self.ahead.pop(), depth)

    def term(self, token: _Token, depth: int) -> Expression:
        # Read as arithmetic, the date 2020-01-01 would be 2018, and the code 007 would be 7.
        if token.kind in ("date", "code"):
            return Text(text=token.text)
        if token.kind == "number":
            return Number(number=token.text)
        if token.kind == "text":
            return Text(text=token.inner)
        if token.kind == "name" and self.accept("("):
            return call(_ALIASES.get(token.word, token.word), *self.arguments(depth))
        if token.word == "not":
            return call("not", self.expression(_NOT, depth))
        try:
            return self.column(token)
        except UnknownName as error:
            if token.word in _TRUTHS:
                return Text(text=_TRUTHS[token.word])
            hint = " Put text in quotes, and a name with spaces or signs in [brackets]." * (token.kind == "name")
            raise InputError(f"{error}{hint}") from None

    def arguments(self, depth: int) -> list[Expression]:
        arguments = [self.expression(0, depth)]
        while self.accept(",") or self.accept(";"):
            arguments.append(self.expression(0, depth))
        self.expect(")", "a comma or a closing parenthesis (put a name with spaces in [brackets])")
        return arguments

    def column(self, token: _Token) -> Column:
        if not (self.accept(".") or (token.text.endswith(".") and self.ahead[-1].kind == "column")):
            return self.find_column(None, token.inner)
        if self.ahead[-1].kind not in ("name", "column"):
            raise self.fault("a column's name")
        return self.find_column(token.inner.removesuffix("."), self.ahead.pop().inner)

    def accept(self, sign: str) -> bool:
        return self.ahead[-1].text == sign and bool(self.ahead.pop())

    def expect(self, sign: str, expected: str) -> None:
        if not self.accept(sign):
            raise self.fault(expected)

    def deeper(self, depth: int) -> int:
        if depth >= _DEEPEST:
            raise InputError("The expression is too deeply nested. Compute a part of it in a transform of its own.")
        return depth + 1

    def fault(self, expected: str) -> InputError:
        token = self.ahead[-1]
        place = f"at {token.text[:80]!r} (character {token.start + 1})" if token.text else "at its end"
        return InputError(f"Cannot read the expression {self.text[:300]!r}: {place}, expected {expected}.")


def _operation(function: str, left: Expression, right: Expression) -> Call:
    # A comparison with an empty cell has no answer, but `x = ""` plainly asks whether x is empty.
    if function in ("equal", "not_equal") and Text(text="") in (left, right):
        empty = call("is_empty", right if left == Text(text="") else left)
        return empty if function == "equal" else call("not", empty)
    return call(function, left, right)
