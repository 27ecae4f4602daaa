"""SSSOM files as a team would write them."""

from harmolog.server.door.files import File

MANUAL = "semapv:ManualMappingCuration"
HEADER = "subject_label\tpredicate_id\tobject_label\tmapping_justification\tauthor_label\tpredicate_modifier"


def load(curator, *rows, header=HEADER, attribute="tumour", **fields):
    """The first row is on line 4."""
    text = "\n".join(["#curie_map:", "#  ex: https://example.org/", header, *rows])
    return curator.do("import_memory", file=File(name="team.sssom.tsv", text=text), attribute=attribute, **fields)
