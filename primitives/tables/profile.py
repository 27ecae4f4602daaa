"""What a column holds, in a form whose size does not grow with its rows."""

from typing import Literal

from pydantic import BaseModel, ConfigDict

ColumnKind = Literal["empty", "identifier", "number", "date", "category", "text"]


class ColumnProfile(BaseModel):
    """`counts` holds the commonest non-empty values, commonest first; `distinct` counts all of them."""

    model_config = ConfigDict(frozen=True)

    name: str
    description: str = ""
    kind: ColumnKind
    categorical: bool
    rows: int
    empty: int
    distinct: int
    counts: dict[str, int]
    minimum: float | None = None
    median: float | None = None
    maximum: float | None = None
