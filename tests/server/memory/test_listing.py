from harmolog.lineage.memory.hints import RECENT
from harmolog.primitives.engine.local.replay import replay
from harmolog.primitives.engine.spec import parse_spec
from tests.server.curator import decision
from tests.server.memory.cases import correct, meet, now, offered, retract, run, standard, table, teach
from tests.server.memory.mapping_sets import MANUAL, load


def found(curator, search, **fields):
    return [entry.decision.value for entry in curator.do("list_memory", search=search, **fields).entries]


def test_memory_lists_how_often_and_where_each_precedent_is_used(curator):
    original = teach(curator, "a", "odd", "beta")
    reuses = [meet(curator, name, "odd") for name in "bcd"]
    correct(curator, reuses[0], "gamma")
    _, entry = curator.do("list_memory", search="odd").entries
    assert (entry.decision.id, entry.role, entry.origin, entry.uses) == (original.id, "precedent", "dataset a", 2)
    assert [(place.dataset, place.decision) for place in entry.used_in] == [("d", reuses[2].id), ("c", reuses[1].id)]


def test_a_retraction_is_listed_once_as_a_rejection_until_someone_answers_so_again(curator):
    original = teach(curator, "a", "odd", "beta")
    reuse = meet(curator, "b", "odd")
    retract(curator.named("bo"), original)
    (entry,) = curator.do("list_memory", search="odd").entries
    assert (entry.role, entry.decision.author, entry.decision.reason) == ("rejection", "bo", "It was wrong.")
    correct(curator, now(curator, reuse), "beta")
    assert [entry.role for entry in curator.do("list_memory", search="odd").entries] == ["precedent"]


def test_a_search_takes_words_in_any_case_and_never_as_a_pattern(curator):
    values = ["Ménière", "ОПУХОЛЬ", "50% (a.b) [x]\\", "plain"]
    run(curator, "a", *values, answers="".join(f"value,tumour,{value},beta\n" for value in values))
    assert [found(curator, word) for word in ("MÉNIÈRE ada", "опухоль", "% (A.B [x]\\")] == [[v] for v in values[:3]]
    assert found(curator, "p.ain") == found(curator, "pl_in") == found(curator, "plain gamma") == []
    page = curator.do("list_memory", search="beta", limit=3, offset=3)
    assert (page.total, len(page.entries)) == (4, 1)


def test_memory_is_empty_before_anything_is_run(curator):
    assert curator.do("list_memory").total == 0
    assert curator.do("list_stale", standard="gdc").total == 0


def test_a_similar_precedent_lifts_a_candidate_however_many_came_after_it(curator):
    curator.do("add_standard", file=standard())
    later = [(f"filler {n}", "alpha") for n in range(RECENT + 50)]
    rows = [("undifferentiated", "gamma"), ("xanthomatous", "beta"), *later]
    load(curator, *(f"{value}\tskos:exactMatch\t{target}\t{MANUAL}" for value, target in rows), target="clinic")
    view = run(curator, "a", "undifferentiatd", "zanthomatous", target="clinic")
    assert {d.value: offered(d)[0] for d in view.decisions if d.status == "open"} == {
        "undifferentiatd": "gamma",
        "zanthomatous": "beta",
    }


def test_u5_a_new_version_lists_what_it_makes_stale_and_old_outputs_still_replay(curator, tmp_path):
    curator.do("add_standard", file=standard())
    view = run(curator, "a", "odd", "alpha", answers="value,tumour,odd,beta", target="clinic")
    other = run(curator, "b", "north", header="site", attribute="site", target="clinic", project="other")
    old = decision(view, "value", "tumour", "odd")
    added = curator.do("add_standard", file=standard(version="2", tumour=["alpha", "beta2"], site=None))
    assert {stale.decision.id for stale in added.stale.decisions} == {old.id, *(d.id for d in other.decisions)}
    (stale,) = curator.do("list_stale", standard="clinic").decisions
    assert stale.problem == "'beta' is not a permissible value of 'tumour' in standard clinic 2."
    assert curator.do("list_stale", standard="clinic@1").total == 0
    assert curator.do("list_memory", search="odd").entries[0].stale == stale.problem
    (tmp_path / "a.csv").write_text(table("odd", "alpha"))
    replay(parse_spec(curator.export(view, "spec").decode()), [tmp_path / "a.csv"], tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_bytes() == curator.export(view)
    assert meet(curator, "c", "odd", target="clinic@1").reused == old.id


def test_u5_a_stale_answer_is_asked_once_more(curator):
    teach(curator, "a", "odd", "beta")
    deprecating = {"values": ["alpha", "beta"], "deprecated_values": ["beta"]}
    for version, tumour, target in (("2", deprecating, "beta"), ("3", ["alpha", "beta2"], "beta2")):
        asked = meet(curator, "b", "odd", target_file=standard(version=version, tumour=tumour))
        assert (asked.status, "stale" in asked.reason) == ("open", True)
        assert ("beta" in offered(asked)) == (target == "beta")
        correct(curator, asked, target)
        again = meet(curator, "c", "odd", target_file=standard(version=version, tumour=tumour))
        assert again.target == target, again.reason
