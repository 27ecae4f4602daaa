from functools import partial

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harmolog.primitives.errors import InputError
from harmolog.server.door.files import File
from harmolog.server.memory.sssom_file import parse_sssom, write_sssom
from tests.server.curator import decision
from tests.server.memory import mapping_sets
from tests.server.memory.cases import meet, offered, retract, run, standard, table, teach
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
    teach(curator, "a", "strange", "alpha")
    retract(curator, meet(curator, "b", "GAMMA"))
    first = curator.do("export_memory").content
    reimport(curator, first, "other")
    second = curator.do("export_memory", project="other").content
    before, after = (list(parse_sssom(content, "set").rows.values()) for content in (first, second))
    assert [row.keys() - {"author_label"} for row in before] == [row.keys() - {"author_label"} for row in after]
    assert [row for row in before if "author_label" in row] == after[:-1]
    view = run(curator, "c", "odd", "strange", "GAMMA", project="other")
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
