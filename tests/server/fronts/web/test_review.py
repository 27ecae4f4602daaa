from playwright.sync_api import expect

from tests.server.curator import decision
from tests.server.fronts.web.colours import STANDARD, colour_run


def asks(tab, value):
    expect(tab.locator("#question-title")).to_have_text(f"What is {value} as colour?")


def test_skip_search_leave_out_and_undo_by_keyboard(tab, curator):
    view = colour_run(curator)
    tab.goto(f"/runs/{view.run}")
    tab.keys("s", "r")
    tab.write("Seen on the slide.")
    tab.keys("Enter", "/")
    tab.write("blu")
    tab.keys("Enter")
    asks(tab, "bluey")
    given = decision(curator.show(view), "value", "paint", "greeny")
    assert (given.target, given.reason) == ("blue", "Seen on the slide.")
    tab.keys("l")
    asks(tab, "reddish")
    assert decision(curator.show(view), "value", "paint", "bluey").status == "unmatched"
    tab.keys("u")
    asks(tab, "bluey")
    tab.keys("u")
    asks(tab, "greeny")
    tab.keys("k", "e", "Enter")
    assert decision(curator.show(view), "value", "*", "reddish").target == "red"


def test_selected_questions_are_answered_and_undone_together(tab, curator):
    view = colour_run(curator)
    tab.goto(f"/runs/{view.run}")
    tab.keys("x", "j", "x", "Shift+A")
    asks(tab, "bluey")
    assert decision(curator.show(view), "value", "paint", "reddish").target == "red"
    tab.keys("u", "Shift+X", "Shift+L")
    expect(tab.locator("#question-title")).to_have_text("No questions are open")
    assert [d.value for d in curator.show(view).decisions if d.value and not d.target] == ["reddish", "greeny", "bluey"]


def test_a_key_pressed_before_the_next_question_shows_answers_nothing(tab, curator):
    view, held = colour_run(curator), []
    tab.goto(f"/runs/{view.run}")
    tab.route("**/answer*", lambda route: held.append(route))
    with tab.expect_request("**/answer*"):
        tab.keyboard.press("Enter")
    tab.keyboard.press("Enter")
    tab.keyboard.press("l")
    held[0].continue_()
    asks(tab, "greeny")
    assert (len(held), curator.show(view).questions) == (1, 2)


def test_someone_elses_answer_is_told_and_kept(tab, curator):
    view = colour_run(curator)
    tab.goto(f"/runs/{view.run}")
    curator.named("bo").answer(view, "value,paint,reddish,blue\n")
    tab.expect_refusal(409)
    tab.keys("Enter")
    expect(tab.locator(".notice")).to_contain_text("bo answered meanwhile")
    asks(tab, "greeny")
    assert decision(curator.show(view), "value", "paint", "reddish").target == "blue"


def test_a_decision_is_found_by_its_maker_and_corrected(tab, curator):
    view = colour_run(curator)
    tab.goto(f"/runs/{view.run}/decisions")
    tab.get_by_label("Decided by").select_option("rule")
    expect(tab.locator("tbody tr")).to_have_count(1)
    tab.get_by_role("link", name="Check or correct").click()
    tab.wait_for_url("**/decisions/*")
    tab.get_by_label("Search the standard").fill("green")
    tab.get_by_role("option", name="green").click()
    expect(tab.locator("#question > header")).to_contain_text("red in paint → green")
    tab.settle()
    assert tab.url.endswith(decision(curator.show(view), "value", "paint", "red").id)


def test_a_wrong_step_is_refused_beside_its_form_and_a_right_one_is_added_edited_and_moved(tab, curator):
    view = colour_run(curator, answers="filter,paint,bluey,drop\n")
    tab.goto(f"/runs/{view.run}/steps")
    for label, text in {"New column": "loud", "Expression": "upper(pain)", "Attribute": "note"}.items():
        tab.get_by_label(label).fill(text)
    tab.expect_refusal(422)
    tab.keys("Enter")
    expect(tab.locator("#step .error")).to_contain_text("paint")
    tab.get_by_label("Expression").fill("upper(paint)")
    tab.keys("Enter")
    expect(tab.locator("#effect")).to_contain_text("REDDISH")
    assert len(curator.do("list_steps", run=view.run).steps) == 1
    tab.keys("Tab", "Tab", "Enter")
    expect(tab.get_by_role("region", name="Steps")).to_contain_text("upper(paint) → note")
    tab.press("Edit step 2", "link")
    tab.get_by_label("Expression").fill("lower(paint)")
    for button in ("Preview", "Record it", "Earlier step 2", "Record it"):
        tab.press(button)
    expect(tab.get_by_role("region", name="Steps").locator(".value")).to_have_text(["lower(paint)", "bluey"])


def test_a_proposed_step_a_rounding_a_word_in_any_column_and_rows_that_disagree_are_answered_by_key(tab, curator):
    table = "submitter_id,vital_status,hx_asthma,hx_gout,visit,age,race,ethnicity\n"
    table += "AB-1,Dead,1,0,2,50.6,NA,NA\nAB-1,Alive,0,1,1,50.6,NA,NA\n"
    answers = "column,submitter_id,,submitter_id\nidentifier,submitter_id,,merge\ncolumn,age,,age_at_index\n"
    view = curator.run(table, answers + "unit,age,,years\ncolumn,race,,race\ncolumn,ethnicity,,ethnicity\n")
    tab.goto(f"/runs/{view.run}?kind=merge")
    expect(tab.locator("main")).to_contain_text("AB-1 has 'Dead' in row 1, 'Alive' in row 2")
    expect(tab.locator("#other-answers [value='last by visit']")).to_have_count(1)
    tab.keys("/")
    tab.write("last by visit")
    tab.keys("Enter")
    for kind, title, key in [("rounding", "rounded", "2"), ("value", "in any column", "1"), ("gather", "", "Enter")]:
        tab.goto(f"/runs/{view.run}?kind={kind}")
        expect(tab.locator("#question-title")).to_contain_text(title)
        tab.keys(key)
    output = curator.output(curator.do("resume", run=view.run))
    wanted = {"vital_status": "Dead", "comorbidities": "Asthma|Gout", "age_at_index": "51", "race": "not reported"}
    assert {name: output[name][0] for name in wanted} == wanted


def test_code_is_shown_with_its_samples_before_it_is_approved(tab, curator):
    view, code = colour_run(curator), "def short(paint):\n    return paint[:2]"
    curator.do("propose_function", run=view.run, columns=["paint"], name="short", code=code, attribute="note")
    tab.goto(f"/runs/{view.run}?kind=transform")
    assert tab.inner_text("pre") == code
    expect(tab.locator(".queue li input")).to_be_disabled()
    expect(tab.get_by_label("Samples")).to_contain_text("greeny → gr")
    tab.keys("Enter")
    assert curator.output(curator.do("resume", run=view.run))["note"][0] == "re"


def test_a_join_is_accepted_with_one_key(tab, curator):
    ids = [f"P{number:03}" for number in range(30)]
    tables = {"a": "id,paint\n" + "".join(f"{id},red\n" for id in ids), "b": "id,n\n" + ",1\n".join([*ids, ""])}
    view = curator.run(tables, "column,paint,,colour\n", target_file=STANDARD, method="rapidfuzz")
    tab.goto(f"/runs/{view.run}?kind=join")
    tab.keys("Enter")
    assert curator.do("resume", run=view.run).output.rows == 30


def test_the_output_marks_open_cells_shows_sources_and_links_to_each_cell(tab, curator):
    view = colour_run(curator, table="paint,n\n" + "red,1\n" * 119 + "reddish,1\n")
    tab.goto(f"/runs/{view.run}/output")
    tab.get_by_label("Go to row").fill("119")
    tab.keys("Enter")
    expect(tab.locator(".pager")).to_contain_text("Rows 101–120 of 120")
    tab.locator("#cells [aria-current]").focus()
    tab.keys("v", "ArrowDown", "Enter")
    assert tab.text("#cells [aria-current]") == "? open reddish"
    tab.reload()
    tab.get_by_role("link", name="Go to the question").click()
    asks(tab, "reddish")


def test_waiving_a_check_asks_for_the_reason(tab, curator):
    view = curator.run("height\n171\n17\n165\n", "column,height,,height\nunit,height,,cm\nvalue,height,17,70\n")
    tab.goto(f"/runs/{view.run}")
    expect(tab.locator("#question-title")).to_contain_text("height is plausible")
    tab.keys("3")
    expect(tab.locator("#reason")).to_be_focused()
    tab.write("Measured seated.")
    tab.keys("Enter", "3")
    expect(tab.locator("#question-title")).to_have_text("No questions are open")
    waiver = decision(curator.show(view), "check", "height")
    assert (waiver.target, waiver.reason) == ("keep", "Measured seated.")
