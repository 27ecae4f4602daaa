"""The name of a column, and finding the datasets and columns that a person names in an answer."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from pydantic import BaseModel, ConfigDict

from harmolog.primitives.engine.expressions.tree import Column
from harmolog.primitives.errors import InputError, UnknownName

_ITEM = re.compile(r"\s*(?:\[((?:[^\]]|\]\])*)\]\s*|([^|,;+]*))(?:[|,;+]|$)")
_EXTENSION = re.compile(r"\.(csv|tsv|txt|xlsx?|parquet|dta|sav|xpt|sas7bdat)(\.gz)?$", re.IGNORECASE)


class Part(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)


class ColumnName(Part):
    dataset: str
    column: str


def spelled(name: str, known: Sequence[str]) -> str | None:
    """The known name that this is, exactly or else but for letter case and surrounding space."""
    if name in known:
        return name
    alike = [other for other in known if other.strip().casefold() == name.strip().casefold()]
    return alike[0] if len(alike) == 1 else None


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", name.casefold())


def listed_names(text: str) -> list[str]:
    """The names in a list such as `id + visit` or `[a, b] | c`."""
    names = (match[1].replace("]]", "]") if match[1] else (match[2] or "").strip() for match in _ITEM.finditer(text))
    return [name for name in names if name]


@dataclass(frozen=True)
class Names:
    """The columns of each dataset, as seen from one of them."""

    columns: Mapping[str, Sequence[str]]
    dataset: str

    def find_dataset(self, name: str) -> str | None:
        """A dataset goes by its name, or by its file's."""
        return spelled(name, list(self.columns)) or spelled(_EXTENSION.sub("", name), list(self.columns))

    def seen_from(self, name: str) -> "Names":
        dataset = self.find_dataset(name)
        if dataset is None:
            raise UnknownName("dataset", name, self.columns)
        return Names(self.columns, dataset)

    def has(self, name: str) -> bool:
        return spelled(name, self.columns[self.dataset]) is not None

    def own(self, name: str) -> str:
        found = spelled(name, self.columns[self.dataset])
        if found is None:
            raise UnknownName("column", name, self.columns[self.dataset], place=f"dataset {self.dataset!r}")
        return found

    def several(self, text: str) -> tuple[str, ...]:
        """The columns in a list, where `*` stands for any characters."""
        if self.has(text):
            return (self.own(text),)
        return tuple(dict.fromkeys(column for name in listed_names(text) for column in self._matching(name)))

    def new(self, name: str) -> str:
        if name in self.columns[self.dataset]:
            raise InputError(f"Dataset {self.dataset!r} already has a column {name!r}. Give the new one another name.")
        return name

    def find_column(self, dataset: str | None, name: str) -> Column:
        """A column of this dataset, or else of the one other that has it, which must then be joined to this."""
        if dataset is not None:
            owner = self.seen_from(dataset)
            return Column(column=owner.own(name), dataset=None if owner.dataset == self.dataset else owner.dataset)
        owners = [] if self.has(name) else [other for other in self.columns if self.seen_from(other).has(name)]
        if len(owners) > 1:
            raise InputError(f"Several datasets have a column {name!r}. Name one: [{owners[0]}].[{name}].")
        if owners:
            return self.find_column(owners[0], name)
        prefix, _, rest = name.partition(".")
        if rest and not self.has(name) and self.find_dataset(prefix):
            return self.find_column(prefix, rest)
        return Column(column=self.own(name))

    def of_parameter(self, parameter: str) -> str:
        """The header that a function's parameter stands for: `tumor_size_cm` is `Tumor size (cm)`."""
        alike = [column for column in self.columns[self.dataset] if _words(column) == _words(parameter)]
        return alike[0] if len(alike) == 1 and not self.has(parameter) else parameter

    def _matching(self, name: str) -> list[str]:
        if "*" not in name or self.has(name):
            return [self.own(name)]
        pattern = re.sub(r"[?\[]", r"[\g<0>]", name.casefold())
        return [c for c in self.columns[self.dataset] if fnmatchcase(c.casefold(), pattern)] or [self.own(name)]


def written_names(names: Sequence[str]) -> str:
    """The list that `listed_names` reads."""
    plain = (name if listed_names(name) == [name] else f"[{name.replace(']', ']]')}]" for name in names)
    return " | ".join(plain)
