"""What an application on Spark read, wrote and found. It quotes no cell that the spec does not."""

import hashlib
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, ValidationError

from harmolog.primitives.engine.local.checking import Finding
from harmolog.primitives.engine.spec import Spec, dump_spec
from harmolog.primitives.errors import InputError
from harmolog.primitives.replacing import replacing


class _Facts(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)


class FileFacts(_Facts):
    name: str
    rows: int | None
    """None for a table of a submission."""
    sha256: str


class Receipt(_Facts):
    format: Literal["harmolog-receipt"] = "harmolog-receipt"
    version: Literal[1] = 1
    spec_sha256: str
    """Of the spec as `export` writes it."""
    inputs: dict[str, list[FileFacts]]
    """By dataset."""
    outputs: list[FileFacts]
    rows: int
    open_cells: int
    partial: bool
    checks: list[Finding]
    open: list[str]
    withheld: list[int]
    """The map steps whose cells are empty because an assumption failed, by their index."""
    usage: dict[int, dict[str, int]]
    """By a map step's index, the cells that each value which it lists governs; under "", all the others."""


def spec_sha256(spec: Spec) -> str:
    return hashlib.sha256(dump_spec(spec).encode()).hexdigest()


def check_receipt(path: Path | None, others: Sequence[Path]) -> None:
    """Before the work, which may be long. `others` are what it reads and writes."""
    if path and (taken := [other for other in others if path.resolve().is_relative_to(other.resolve())]):
        raise InputError(f"The receipt {path} would replace or join {taken[0]}. Name another file.")
    if path and (path.is_dir() or not os.access(path.resolve().parent, os.W_OK)):
        raise InputError(f"Cannot write {path}. Name a file in a folder that you can write to.")


def write_receipt(receipt: Receipt, path: Path) -> None:
    with replacing(path.resolve()) as file:
        file.write(f"{receipt.model_dump_json(indent=2)}\n".encode())


def parse_receipt(text: bytes, name: str) -> Receipt:
    try:
        return Receipt.model_validate_json(text)
    except ValidationError as error:
        fault = error.errors()[-1]
        why = ": ".join(filter(None, [".".join(map(str, fault["loc"]))[:120], fault["msg"]]))
        raise InputError(f"{name} is not a receipt ({why}). Write one with `harmolog apply --receipt`.") from error
