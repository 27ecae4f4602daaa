"""A small run whose questions do not depend on how well anything is matched."""

import json

from harmolog.server.door.files import File

PERMITTED = ["red", "green", "blue"]
SCHEMA = {
    "type": "object",
    "properties": {
        "colour": {"type": "string", "enum": PERMITTED},
        "shade": {"type": "string", "enum": PERMITTED},
        "note": {"type": "string"},
    },
}
STANDARD = File(name="palette.json", text=json.dumps(SCHEMA))
TABLE = "paint,n\n" + "".join(f"{v},1\n" for v in ["reddish"] * 4 + ["greeny"] * 3 + ["bluey"] * 2 + ["red", ""])


def colour_run(curator, table=TABLE, answers="", name="cohort", **fields):
    """Leaves `reddish`, `greeny` and `bluey` open, in that order."""
    answers = "column,paint,,colour\ncolumn,n,,\n" + answers
    return curator.run({name: table}, answers, target_file=STANDARD, **{"method": "rapidfuzz"} | fields)
