"""Verifications and erasures, for people."""

import typer

from harmolog.primitives.errors import InputError
from harmolog.primitives.wording import counted
from harmolog.server.fronts.cli.interview import can_ask
from harmolog.server.fronts.cli.terminal import print_notes, say, text
from harmolog.server.operations.erasure import Erasure
from harmolog.server.operations.verification import Verification


def print_verification(result: Verification) -> None:
    for fault in result.faults:
        say(fault)
    print_notes(result.notes)
    if not result.ok:
        first = f" The first bad record is {result.first_bad_record}." if result.first_bad_record else ""
        return say(f"The record is NOT sound.{first}", "bold red")
    for head in result.heads:
        # Not through the console, which would fold the line and with it the hash.
        print(f"{head.hash}  {text(head.project)}, {counted(head.records, 'record')}")
    checked = f"{counted(result.datasets, 'file')} read again, {counted(result.outputs, 'output')} replayed"
    return say(f"The record is sound: {checked}. Keep the heads elsewhere, for --head.", "green")


def print_erasure(erasure: Erasure) -> None:
    versions = f", version {', '.join(map(str, erasure.versions))}" if erasure.versions else ""
    records = ", ".join(counted(count, type) for type, count in erasure.records.items()) or "nothing"
    verb = "Would erase" if erasure.dry_run else "Erased"
    say(f"{verb} dataset {erasure.dataset}{versions}, in project {erasure.project}: the contents of {records}.")
    if erasure.runs:
        say(f"These runs lose their outputs: {', '.join(erasure.runs)}")
    if erasure.stranded_runs:
        say(f"These runs keep their outputs, and lose their standard: {', '.join(erasure.stranded_runs)}")
    if erasure.reuses:
        say(f"Kept: {counted(erasure.reuses, 'decision')} on other datasets that reused its answers.")
    for kin in erasure.kin:
        how = "is the same file" if kin.same_file else "was made from its output"
        say(f"Kept: dataset {kin.name}, version {kin.version}, in project {kin.project}, {how}. Erase it too.", "bold")
    if erasure.exports:
        say(f"Out of reach: {counted(erasure.exports, 'file')} exported from these runs.")


def ask_to_confirm(preview: Erasure, as_json: bool) -> str:
    if as_json or not can_ask():
        raise InputError(
            "An erasure cannot be undone. See it with --dry-run, then give the name again: --confirm DATASET"
        )
    print_erasure(preview)
    return str(typer.prompt("This cannot be undone. To go on, type the dataset's name"))
