import io
from datetime import timedelta
from functools import partial

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harmolog.primitives.errors import InputError
from harmolog.server.door.files import File
from harmolog.server.memory.sssom_file import parse_sssom, write_sssom
from tests.server.curator import decision
from tests.server.memory import mapping_sets
from tests.server.memory.cases import correct, meet, now, offered, retract, run, standard, table, teach
from tests.server.memory.mapping_sets import HEADER, MANUAL
from tests.shared_data import shared

GOOD = f"odd\tskos:exactMatch\tbeta\t{MANUAL}\tGrace Hopper"


@pytest.fixture
def load(curator):
    curator.do("add_standard", file=standard())
    return partial(mapping_sets.load, curator, target="clinic")


def reimport(curator, content, project):
    return curator.do("import_memory", file=File(name="out.sssom.tsv", text=content.decode()), project=project)


def test_an_imported_mapping_keeps_its_author_is_explained_and_can_be_retracted(curator, load):
    imported = load(GOOD)
    view = run(curator, "a", "ODD")
    reuse = decision(view, "value", "tumour")
    assert reuse.reason == "Grace Hopper chose 'beta' in team.sssom.tsv, line 4."
    steps = {step.id: step for step in curator.explain(view, "tumour", row=1).steps}
    assert (steps[reuse.reused].agent, steps[imported.id].agent) == ("Grace Hopper", "ada")
    assert curator.do("retract", decision=reuse.reused, why="Wrong.").decisions == [reuse.reused, reuse.id]
    assert load(GOOD, GOOD.replace("odd", "new")).known == 1
    assert meet(curator, "b", "odd").status == "open"


def test_u7_only_a_persons_exact_match_is_a_precedent_and_not_is_a_rejection(curator, load):
    imported = load(
        "machine\tskos:exactMatch\tgamma\tsemapv:LexicalMatching",
        f"broad\tskos:broadMatch\tgamma\t{MANUAL}",
        f"ALPHA\tskos:exactMatch\talpha\t{MANUAL}\t\tNot",
        f"BETA\tskos:broadMatch\tbeta\t{MANUAL}\t\tNot",
        f"unlike\towl:differentFrom\tgamma\t{MANUAL}",
        *(GOOD, GOOD + "\tNot"),
    )
    assert (imported.rows, imported.precedents, imported.suggestions, imported.rejections) == (7, 1, 3, 3)
    view = run(curator, "a", "machine", "broad", "ALPHA", "BETA", "unlike", "odd")
    values = {d.value: d for d in view.decisions if d.kind == "value"}
    assert [value for value, d in values.items() if d.status != "open"] == ["BETA"]
    assert offered(values["machine"])[0] == offered(values["broad"])[0] == "gamma"
    assert "alpha" not in offered(values["ALPHA"])
    assert not any("suggested" in candidate.reason for candidate in values["unlike"].candidates)


def test_a_row_may_name_its_attribute_map_a_header_or_doubt_itself(curator, load):
    header = (
        "subject_label\tpredicate_id\tobject_id\tobject_label\tobject_category\tobject_type\tconfidence\tmatch_type"
    )
    rows = [
        "Q7\tskos:exactMatch\tex:site\tsite\t\trdf property\t\tHumanCurated",
        "up\tskos:exactMatch\tex:north\tNorthern\tsite\t\t0.9\tHumanCurated",
        "down\tskos:exactMatch\tex:south\t\tsite\t\t0.2\tHumanCurated",
        "junk\tskos:exactMatch\tsssom:NoTermFound\t\tsite\t\t\tHumanCurated",
    ]
    load(*rows, header=header, attribute=None)
    view = curator.run({"a": table("up", "down", "junk", "north", "south", header="q7")}, target="clinic")
    settled = {d.value: d.target for d in view.decisions if d.by == "precedent"}
    assert settled == {None: "site", "up": "north", "junk": None}


@pytest.mark.parametrize(
    ("modifier", "agreement", "role"),
    [
        ("", "", "precedent"),
        ("", "0.8", "precedent"),
        ("", "0", "suggestion"),
        ("", "-0,4", "rejection"),
        ("", "-1.0", "rejection"),
        ("Not", "1", "rejection"),
        ("Not", "-1", "suggestion"),
    ],
)
def test_s4_a_reviewer_has_the_last_word_on_a_row(curator, load, modifier, agreement, role):
    load(f"{GOOD}\t{modifier}\tnoor\t{agreement}", header=HEADER + "\treviewer_label\treviewer_agreement")
    (entry,) = curator.do("list_memory").entries
    assert (entry.role, entry.decision.author == "noor") == (role, agreement.startswith("-"))
    again = reimport(curator, curator.do("export_memory").content, "other")
    assert getattr(again, f"{role}s") == 1
    (odd,) = [d for d in run(curator, "a", "odd").decisions if d.kind == "value"]
    assert odd.target == ("beta" if role == "precedent" else None)


def test_s4_an_agreement_off_the_scale_is_refused(load):
    with pytest.raises(InputError, match=r"line 4: reviewer_agreement .* from -1 to 1"):
        load(f"{GOOD}\t\t-2", header=HEADER + "\treviewer_agreement")


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (GOOD.replace("beta", "betta"), "Nearest: 'beta'"),
        (GOOD.replace("skos:", "nope:"), "'nope' of predicate_id is not declared"),
        (GOOD.replace("skos:exactMatch", "exact"), "should be a CURIE"),
        (GOOD.replace("skos:exactMatch", ""), "no predicate_id"),
        (GOOD.replace("odd", ""), "neither subject_id nor subject_label"),
        (GOOD + "\tMaybe", "Not or empty"),
        (GOOD + "\t\t1,5", "number from 0 to 1"),
        (GOOD + "\t\t\textra", "8 cells"),
        ('"' + GOOD, "unclosed quote"),
    ],
)
def test_a_bad_row_is_reported_with_its_line_and_nothing_is_imported(curator, load, row, message):
    with pytest.raises(InputError, match=f"line 6: .*{message}"):
        load(GOOD.replace("odd", '"two\nlines"'), row, header=HEADER + "\tconfidence")
    assert curator.do("list_memory").total == 0


def test_a_published_file_is_imported_whole_and_exported_as_it_came(curator):
    path = shared("files/ncit_icd10_2017.sssom.tsv")
    imported = curator.do("import_memory", file=File.at(path))
    assert (imported.rows, imported.suggestions, curator.do("list_memory").total) == (799, 799, 799)
    sets = [parse_sssom(content, "set") for content in (path.read_bytes(), curator.do("export_memory").content)]
    slots = ("subject_id", "subject_label", "predicate_id", "object_id", "mapping_tool")
    before, after = ([[row.get(slot) for slot in slots] for row in each.rows.values()] for each in sets)
    assert before == after
    assert sets[0].prefixes.items() <= sets[1].prefixes.items()


def test_a_runs_mappings_answer_the_same_questions_in_another_project(curator):
    values = ["a\tb, #c", "no", "junk", "ALPHA", "open one"]
    answers = 'value,Q 1,"a\tb, #c",beta\nvalue,Q 1,no,gamma\nvalue,Q 1,junk,'
    first = run(curator.named("grace"), "a", *values, header="Q 1", answers=answers)
    imported = reimport(curator, curator.export(first, "sssom"), "other")
    assert (imported.precedents, imported.suggestions) == (4, 1)
    second = curator.run({"b": table(*values, header="q_1")}, target_file=standard(), project="other")
    assert curator.output(second) == curator.output(first)
    assert {d.reason.split()[0] for d in second.decisions if d.by == "precedent"} == {"grace"}
    assert meet(curator, "c", "no", project="other").status == "open"


def test_memory_round_trips_with_its_rejections(curator, load):
    load(GOOD, "near\tskos:closeMatch\tgamma\tsemapv:LexicalMatching\tSomeone")
    teach(curator, "a", "atypical", "alpha")
    retract(curator, meet(curator, "b", "GAMMA"))
    first = curator.do("export_memory").content
    reimport(curator, first, "other")
    second = curator.do("export_memory", project="other").content
    before, after = (list(parse_sssom(content, "set").rows.values()) for content in (first, second))
    assert before == after
    view = run(curator, "c", "odd", "atypical", "GAMMA", project="other")
    assert curator.output(view)["tumour"][::2] == ["beta", "alpha", ""]


@settings(derandomize=True, deadline=None, max_examples=100)
@given(st.text(st.characters(codec="utf-8", exclude_characters="\0"), min_size=1))
def test_any_literal_survives_the_file(literal):
    row = {"subject_label": literal, "predicate_id": "skos:exactMatch", "object_id": "ex:1"}
    parsed = parse_sssom(write_sssom({"license": "x:y"}, {"ex": "https://example.org/#"}, [row]), "set")
    assert (list(parsed.rows.values()), parsed.prefixes) == ([row], {"ex": "https://example.org/#"})


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_that_a_spreadsheet_saved_is_read(encoding):
    text = (
        '# curie_map:;;\r\n"#   ex: https://example.org/";;\r\n;;\r\nSubject Label;predicate_id;\r\nMénière;ex:is;\r\n'
    )
    parsed = parse_sssom(text.encode(encoding), "set")
    assert parsed.rows == {5: {"subject_label": "Ménière", "predicate_id": "ex:is"}}
    assert parsed.prefixes == {"ex": "https://example.org/"}


def exported(download):
    return {row["subject_label"]: row for row in parse_sssom(download, "set").rows.values()}


def test_a_negated_row_is_the_word_of_who_retracted(curator, load):
    load(f"{GOOD}\t\t2019-04-02\tex:grace\t0.9", header=HEADER + "\tmapping_date\tauthor_id\tconfidence")
    decisions = [curator.do("list_memory").entries[0].decision, teach(curator, "a", "atypical", "alpha")]
    for each in (*decisions, meet(curator, "b", "GAMMA")):
        curator.named("bo").do("retract", decision=each.id, why="Another tumour.")
    today = f"{decisions[1].time:%Y-%m-%d}"
    rows = exported(curator.do("export_memory").content)
    for row in map(rows.get, ("odd", "atypical", "GAMMA")):
        slots = ("predicate_modifier", "author_label", "comment", "mapping_date", "mapping_justification")
        assert [row[slot] for slot in slots] == ["Not", "bo", "Another tumour.", today, MANUAL]
        assert not row.keys() & {"author_id", "confidence", "mapping_tool"}


def test_an_old_outputs_rows_say_what_it_applied(curator):
    view = run(curator, "a", "odd", answers="value,tumour,odd,beta")
    before = curator.export(view, "sssom", output=view.output.id)
    retract(curator, decision(view, "value", "tumour"))
    assert curator.export(view, "sssom", output=view.output.id) == before


@pytest.mark.parametrize(("date", "target"), [("2019-04-02", None), ("", "beta")])
def test_a_row_from_before_a_retraction_does_not_undo_it(curator, load, date, target):
    retract(curator, teach(curator, "a", "odd", "beta"))
    load(f"{GOOD}\t\t{date}", header=HEADER + "\tmapping_date")
    assert meet(curator, "b", "odd").target == target
    (entry,) = curator.do("list_memory", search="Hopper").entries
    assert str(entry.decision.time).startswith(date)
    assert curator.do("verify").faults == []


@pytest.mark.parametrize(("days", "target"), [(-400, "beta"), (0, None), (400, None)])
def test_a_rejection_outweighs_an_answer_unless_it_is_older(curator, load, days, target):
    answered = teach(curator, "a", "odd", "beta").time
    load(f"{GOOD}\tNot\t{answered + timedelta(days):%Y-%m-%d}", header=HEADER + "\tmapping_date")
    met = meet(curator, "b", "odd")
    assert met.target == target
    correct(curator, met, "beta")
    assert meet(curator, "c", "odd").target == "beta"


def test_a_date_that_could_be_read_two_ways_is_refused(load):
    with pytest.raises(InputError, match=r"line 4: mapping_date is '3/4/2019'.*2026-03-01"):
        load(f"{GOOD}\t\t3/4/2019", header=HEADER + "\tmapping_date")


def test_two_files_of_one_day_that_give_a_header_different_attributes_disagree(curator, load):
    for attribute in ("site", "tumour"):
        row = f"Q7\tskos:exactMatch\t{attribute}\t{MANUAL}\t\t\trdf property\t2019-04-02"
        load(row, header=HEADER + "\tobject_type\tmapping_date")
    view = curator.run({"a": table("north", "alpha", header="Q7")}, target="clinic")
    assert "disagree" in decision(view, "column", "Q7").reason


def test_an_import_is_taken_back_whole_and_leaves_memory_as_it_was(curator, load):
    rows = GOOD, GOOD.replace("odd", "BETA"), f"ALPHA\tskos:exactMatch\talpha\t{MANUAL}\t\tNot"
    imported = load(*rows)
    reuses = [meet(curator, "a", "odd"), meet(curator, "b", "BETA")]
    assert {entry.imported for entry in curator.do("list_memory", search="team").entries} == {imported.id}
    preview = curator.do("preview_retraction", decision=imported.id)
    done = curator.do("retract", decision=imported.id, why="The wrong file.")
    assert (len(done.decisions), done.decisions) == (5, preview.decisions)
    assert [now(curator, reuse).status for reuse in reuses] == ["open", "open"]
    with pytest.raises(InputError, match="already"):
        curator.do("retract", decision=imported.id, why="Again.")
    assert exported(curator.do("export_memory").content).keys() == {"tumour"}
    assert curator.output(run(curator, "c", "ALPHA", "BETA", "odd"))["tumour"][::2] == ["alpha", "beta", ""]
    assert load(*rows).known == 0
    assert curator.do("verify").faults == []


def test_a_label_that_pandas_takes_for_missing_keeps_its_row_and_comes_back(curator):
    """sssom-py reads with pandas' defaults, and drops a literal that has lost its label."""
    target = standard(tumour=["alpha", "None"])
    words = {"NA": "alpha", "n/a": "None", "odd": "None"}
    answers = "".join(f"value,tumour,{word},{to}\n" for word, to in words.items())
    first = run(curator, "a", *words, answers=answers, target_file=target)
    lines = curator.export(first, "sssom").decode().splitlines(keepends=True)
    block = "".join(line for line in lines if line.startswith("#"))
    frame = pd.read_csv(io.StringIO("".join(lines).removeprefix(block)), sep="\t", dtype=str)
    assert list(frame.subject_label.notna()) == list(frame.subject_type == "rdfs literal") == [True, False, False, True]
    reimport(curator, (block + frame.to_csv(sep="\t", index=False)).encode(), "other")
    assert curator.output(run(curator, "b", *words, target_file=target, project="other")) == curator.output(first)
