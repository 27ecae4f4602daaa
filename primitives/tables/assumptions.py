"""What a decision on a column rested on. `matching/assumptions.py` observes these facts, and tests them."""

from pydantic import BaseModel, ConfigDict

from harmolog.primitives.wording import quoted


class Scale(BaseModel):
    """The size of a column's numbers, leaving out zeros, signs and codes such as 999."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    typical: float
    """Their geometric mean."""
    spread: float
    """The standard deviation of their logarithms."""
    count: int


class Groups(BaseModel):
    """A column's codes among the first patients, five at a time, so that nobody's own can be read from it."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    key: str
    """The column of identifiers."""
    codes: dict[str, str]
    """By a digest of a group's identifiers, its codes, sorted and parted by spaces. No group is all of one code."""
    dead: tuple[str, ...] = ()
    """The codes that say so."""


class Assumptions(BaseModel):
    """Facts about one column and its table. One that is left at its default was not assumed."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    dataset: str = ""
    column: str = ""
    description: str = ""
    filled: bool | None = None
    """True where nearly every row had a value, and false where none had."""
    codes: tuple[str, ...] = ()
    """The column's values, less those for a missing one. One that could name a person is a short digest."""
    closed: bool = False
    """Whether any further code matters. If not, only one that takes the place of another does."""
    shares: tuple[tuple[str, int], ...] = ()
    """The rows of each code that is a bare number."""
    scale: Scale | None = None
    organs: tuple[str, ...] = ()
    """The organs of the table's disease."""
    identifiers: tuple[int, ...] = ()
    """The smallest salted digests of the dataset's identifiers. A spec never holds them."""
    groups: Groups | None = None
    """Only a spec has them. They stand in for the delivery that it was made of."""

    def clauses(self, *, quoting: bool) -> list[str]:
        """In words. Without `quoting` they hold no cell, nor a figure that was made from cells."""
        codes = f"codes {quoted(self.codes)}" if quoting else "same codes"
        size = f"around {self.scale.typical:g}" if quoting and self.scale else "on the same scale"
        said = {
            f"{self.column} is described as {repr(self.description) if quoting else 'before'}": self.description,
            f"{self.column} {'has values' if self.filled else 'is empty'}": self.filled is not None,
            f"{self.column} has {'only ' * self.closed}the {codes}": self.codes,
            f"the codes of {self.column} are about as common as before": self.shares,
            f"the numbers of {self.column} are {size}": self.scale,
            f"the table is about the {' or '.join(self.organs)}": self.organs,
            "the table has some of the same identifiers": self.identifiers,
        }
        return [clause for clause, assumed in said.items() if assumed]
