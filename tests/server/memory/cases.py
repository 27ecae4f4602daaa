"""Small tables and standards on which no rule can guess the answers."""

import json

from harmolog.server.door.files import File
from tests.server.curator import decision

VALUES = {"tumour": ["alpha", "beta", "gamma"], "site": ["north", "south", "Not Reported"], "western": ["Yes", "No"]}


def standard(name="clinic", version="1", **changes):
    """`changes` gives attributes other values, other fields or, with None, removes them."""
    fields = {key: {"values": v} if isinstance(v, list) else v for key, v in (VALUES | changes).items() if v}
    attributes = [{"name": key, "type": "category", **more} for key, more in fields.items()]
    return File(name=f"{name}.json", text=json.dumps({"name": name, "version": version, "attributes": attributes}))


def table(*values, header="tumour"):
    return f"{header}\n" + "".join(f'"{value}"\n' for value in values for _ in range(2))


def run(curator, name, *values, header="tumour", attribute="tumour", answers="", **fields):
    """A run on one column whose attribute is given, with two rows of each value."""
    fields = fields if "target" in fields else {"target_file": standard()} | fields
    return curator.run({name: table(*values, header=header)}, f"column,{header},,{attribute}\n{answers}", **fields)


def teach(curator, name, value, target, header="tumour", **fields):
    """A person's answer on one value."""
    view = run(curator, name, value, header=header, answers=f'value,{header},"{value}",{target}', **fields)
    return decision(view, "value", header, value)


def meet(curator, name, value, header="tumour", **fields):
    """What becomes of one value that nobody answers."""
    return decision(run(curator, name, value, header=header, **fields), "value", header, value)


def now(curator, old):
    """What stands in a decision's place."""
    return decision(curator.do("show_run", run=old.run), old.kind, old.column, old.value, dataset=old.dataset)


def correct(curator, old, target):
    return curator.do("answer", run=old.run, answers=[{"question": old.id, "target": target}])


def retract(curator, old):
    return curator.do("retract", decision=old.id, why="It was wrong.")


def offered(question):
    return [candidate.target for candidate in question.candidates if candidate.score > 0]
