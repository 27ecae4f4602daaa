"""Which nodes there are, and which relation may join which of them."""

from typing import Literal

Kind = Literal["entity", "activity", "agent"]

KINDS: dict[str, Kind] = {
    "project": "entity",
    "registration": "entity",
    "upload": "entity",
    "dataset": "entity",
    "standard": "entity",
    "vocabulary": "entity",
    "result": "entity",
    "question": "entity",
    "decision": "entity",
    "spec": "entity",
    "output": "entity",
    "export": "entity",
    "import": "entity",
    "library": "entity",
    "subscription": "entity",
    "policy": "entity",
    "approval": "entity",
    "signoff": "entity",
    "receipt": "entity",
    "message": "entity",
    "query": "entity",
    "conversation": "activity",
    "run": "activity",
    "operation": "activity",
    "call": "activity",
    "retraction": "activity",
    "erasure": "activity",
    "person": "agent",
    "planner": "agent",
    "primitive": "agent",
    "model": "agent",
}

Relation = Literal[
    "used",
    "wasGeneratedBy",
    "wasInvalidatedBy",
    "wasDerivedFrom",
    "wasRevisionOf",
    "hadMember",
    "wasInformedBy",
    "wasAssociatedWith",
    "wasAttributedTo",
    "actedOnBehalfOf",
]

# The kinds of subject and object, as PROV-DM gives them.
RELATIONS: dict[Relation, tuple[Kind, Kind]] = {
    "used": ("activity", "entity"),
    "wasGeneratedBy": ("entity", "activity"),
    "wasInvalidatedBy": ("entity", "activity"),
    "wasDerivedFrom": ("entity", "entity"),
    "wasRevisionOf": ("entity", "entity"),
    "hadMember": ("entity", "entity"),
    "wasInformedBy": ("activity", "activity"),
    "wasAssociatedWith": ("activity", "agent"),
    "wasAttributedTo": ("entity", "agent"),
    "actedOnBehalfOf": ("agent", "agent"),
}
