"""Nodes other than decisions, in plain words."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from harmolog.lineage.decisions.decision import Candidate
from harmolog.lineage.graph.reading import StoredNode

_SENTENCES = {
    "project": "{actor} started project {name}.",
    "upload": "{actor} uploaded {file} (SHA-256 {sha256:.12}…).",
    "dataset": "{actor} added {file} as dataset {name}, version {version} ({rows}).",
    "standard": "Standard {name}, version {version}.",
    "vocabulary": "Vocabulary {name}, version {version} (SHA-256 {sha256:.12}…).",
    "run": "{actor} started the run.",
    "spec": "The run's decisions were gathered in a spec.",
    "output": "The output was written ({rows}, SHA-256 {sha256:.12}…).",
    "import": "{actor} imported {file} ({rows}).",
    "approval": "{actor} approved it as a precedent.",
    "signoff": "{actor} signed off {output} (SHA-256 {sha256:.12}…).",
    "receipt": "{actor} recorded that its spec made {rows} of data elsewhere (receipt SHA-256 {sha256:.12}…).",
    "export": "{actor} exported it as {format} (SHA-256 {sha256:.12}…).",
    "operation": "{actor} asked for {name}: {status}.",
    "query": "{actor} asked the record a question.",
    "conversation": "{actor} started a chat.",
    "library": "Library {name} was started.",
    "erasure": "{actor} erased the contents.",
    "person": "The person {name}.",
    "planner": "The {name}, version {version}.",
    "primitive": "The primitive {name}, version {version}.",
    "model": "The model {name}.",
}
_CALLS = {
    "read_table": "The file {file} was read",
    "load_standard": "A standard was read from {file}",
    "profile": "The values in each column of {dataset} were counted",
    "table_context": "The columns of {dataset} were searched for whom its rows are about, and which disease",
    "find_doubts": "The file's cells in {column} were found to have more than one reading",
    "compare_deliveries": "Dataset {dataset} was compared with its last delivery",
    "propose_keys": "Datasets {left} and {right} were searched for columns to join them on",
    "match_schema": "The columns of {dataset} were matched with the standard's attributes",
    "top_matches": "The best attributes for {column} were looked up",
    "match_values": "The values of {column} were matched with those of {attribute}",
    "find_vocabulary": "The vocabulary of the codes in {column} was looked for",
    "match_codes": "The codes in {column} were looked up in their vocabulary",
    "infer_unit": "The unit of {column} was looked for, to fill {attribute}",
    "count_repeats": "The identifiers in {column} were searched for repeats",
    "find_precedents": "Memory was searched for earlier answers",
    "weigh_opinions": "A model's opinions were weighed against the rules",
    "try_function": "A proposed function was tried on the run's values",
    "run_checks": "The harmonized rows were checked",
    "materialize_mapping": "The spec was applied to the run's datasets",
    "count_values": "The output's values were counted",
}
_RETRACTIONS = {
    "correction": "{actor} corrected an answer, which withdrew what had reused it.",
    "undo": "{actor} undid an answer, which withdrew what had reused it.",
    "import": "{actor} took back an import.",
    "library": "{actor} withdrew a library's copy.",
}
_FEW = 3


def describe_node(node: StoredNode) -> str:
    """The node must have been read with its payload."""
    if node.type == "retraction":
        sentence = _RETRACTIONS.get(node.attributes.get("cause", ""), "{actor} retracted the decision.")
    else:
        sentence = _SENTENCES.get(
            node.type, "{actor} recorded this {type}" + ": {name}" * ("name" in node.attributes) + "."
        )
    rows = node.attributes.get("rows", 0)
    words = {**node.attributes, "actor": node.actor, "type": node.type, "rows": f"{rows:,} row{'s' * (rows != 1)}"}
    return sentence.format_map(defaultdict(lambda: "unknown", words)) + _from_payload(node)


def _from_payload(node: StoredNode) -> str:
    if node.payload is None:
        return " Its contents were erased." if node.payload_digest else ""
    if "statement" in node.payload:
        return f" Statement: {node.payload['statement']}"
    why = node.payload.get("why") if node.attributes.get("cause") not in ("correction", "undo") else None
    return f" Reason: {why}{'' if why[-1] in '.?!' else '.'}" if why else ""


def offers_in(result: Mapping[str, Any], subjects: Sequence[str]) -> dict[str, tuple[Candidate, ...]]:
    """The candidates that a call's result holds for some columns or values."""
    matches = {match.get("source"): match for match in result.get("matches") or ()}
    offers = {subject: matches.get(subject) or result.get("match") or {} for subject in subjects}
    return {
        subject: tuple(map(Candidate.model_validate, match["candidates"]))
        for subject, match in offers.items()
        if match.get("candidates")
    }


def describe_call(call: StoredNode, model: str | None, offers: Mapping[str, Sequence[Candidate]], erased: bool) -> str:
    name, parameters = call.attributes.get("name", "A call"), call.attributes.get("parameters") or {}
    did = _CALLS.get(name, "{name} ran").format_map(defaultdict(lambda: "unknown", {**parameters, "name": name}))
    who = f"The model {model} was asked" if model else did
    if erased:
        return f"{who}. Its result was erased."
    if not offers:
        return f"{who}." if call.attributes.get("status", "done") == "done" else f"{who}. It failed."
    lists = [f"for {subject!r}: {_best(candidates)}" for subject, candidates in list(offers.items())[:_FEW]]
    more = f"; and for {len(offers) - _FEW:,} more" if len(offers) > _FEW else ""
    return f"{f'The model {model}' if model else name} offered {'; '.join(lists)}{more}."


def _best(candidates: Sequence[Candidate]) -> str:
    shown = [candidate for candidate in candidates[:_FEW] if candidate.score >= 0.005] or candidates[:1]
    return ", ".join(f"{candidate.target} ({candidate.score:.2f})" for candidate in shown)
