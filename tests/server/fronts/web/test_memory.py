import re

from playwright.sync_api import expect

from harmolog.server.door.files import File
from tests.server.curator import decision
from tests.server.fronts.web.colours import colour_run


def mappings(predicate):
    header = "subject_label\tpredicate_id\tobject_label\tmapping_justification\n"
    return f"{header}Lady\t{predicate}\tfemale\tsemapv:ManualMappingCuration\n"


def waiting(curator):
    return [d.value for d in curator.do("list_unapproved", project="default").decisions]


def test_a_second_review_is_turned_on_and_others_decisions_are_approved_singly_and_by_the_page(tab, curator):
    view = colour_run(curator)
    tab.goto("/memory")
    assert not tab.locator("a[href^='/approvals']").count()
    tab.get_by_role("button", name="Require a second reviewer").click()
    expect(tab.locator("#policy")).to_have_text("Stop requiring it")
    curator.named("grace").answer(view, "value,paint,reddish,red\nvalue,paint,greeny,green\n")
    view = curator.answer(view, "value,paint,bluey,blue\n")

    tab.goto(f"/decisions/{decision(view, 'value', 'paint', 'reddish').id}")
    tab.get_by_role("button", name="Approve").click()
    expect(tab.locator("#approve")).to_be_hidden()
    assert waiting(curator) == ["greeny", "bluey"]

    tab.goto("/")
    tab.get_by_role("link", name="2 decisions wait for a second reviewer").click()
    tab.wait_for_url("**/approvals?*")
    tab.keys("Shift+A")
    expect(tab.locator("#approve .error")).to_have_text("Select some decisions first.")
    tab.keys("Shift+X", "Shift+A")
    expect(tab.locator("tbody tr")).to_contain_text(["Your own"])
    assert waiting(curator) == ["bluey"]

    tab.goto("/memory")
    expect(tab.locator("tbody tr", has_text="Waits for approval")).to_contain_text(["bluey"])


def test_a_refused_approval_says_which_row_it_is_about(tab, curator):
    curator.do("add_project", project="default")
    curator.do("set_policy", project="default", second_review=True)
    curator.do("import_memory", file=File(name="s.tsv", text=mappings("skos:exactMatch")))
    tab.goto("/approvals")
    assert tab.text("tbody td") == "Lady"
    tab.expect_refusal(422)
    tab.keys("Shift+X", "Shift+A")
    expect(tab.locator("#approve .error")).to_contain_text("'Lady' becomes 'female' is your own")


def test_an_sssom_file_is_imported_and_a_bad_one_says_which_line(tab, curator):
    def send(predicate):
        rows = mappings(predicate)
        tab.set_input_files("#import [name=file]", {"name": "s.tsv", "mimeType": "text/plain", "buffer": rows.encode()})
        tab.get_by_role("button", name="Import", exact=True).click()

    tab.goto("/memory")
    tab.get_by_text("Import an SSSOM file").click()
    tab.expect_refusal(422)
    send("same")
    expect(tab.locator("#import .error")).to_contain_text("s.tsv, line 2")
    tab.get_by_label("Attribute").fill("gender")
    send("skos:exactMatch")
    expect(tab.locator("#imported")).to_contain_text("Read 1 row: 1 precedent")
    expect(tab.locator("tbody tr")).to_contain_text(["Lady in gender"], use_inner_text=True)


def test_a_rejection_is_shown_and_an_import_is_taken_back_from_its_page(tab, curator):
    view = curator.answer(colour_run(curator), "value,paint,reddish,red\n")
    curator.named("grace").do("retract", decision=decision(view, "value", "paint", "reddish").id, why="Too pale.")
    curator.do("import_memory", file=File(name="team.tsv", text=mappings("skos:exactMatch")), attribute="gender")
    tab.goto("/memory")
    rejection = tab.locator("tbody tr", has_text="Rejection")
    expect(rejection).to_contain_text(re.compile("not red.*Too pale.*grace", re.DOTALL))
    tab.get_by_role("link", name="team.tsv").click()
    tab.get_by_label("Why").fill("The wrong file.")
    tab.get_by_role("button", name="Take the import back").click()
    tab.wait_for_url("**/memory?*")
    expect(tab.locator("tbody tr", has_text="Lady")).to_have_count(0)
