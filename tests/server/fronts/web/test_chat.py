from playwright.sync_api import expect

from tests.scripted_model import scripted_model
from tests.server.curator import decision
from tests.server.fronts.web.colours import colour_run

MARKUP = '<img id="planted" src="x" onerror="alert(1)">'


def say(tab, message):
    tab.get_by_label("Your message").fill(message)
    tab.keys("Enter")


def test_a_question_in_the_chat_is_answered_by_a_click_and_the_conversation_stays(tab, curator):
    view = colour_run(curator)
    tab.goto(f"/runs/{view.run}")
    tab.keys("c")
    say(tab, "questions")
    tab.locator("form.asked", has_text="reddish").get_by_role("button", name="red", exact=True).click()
    expect(tab.locator("#question-title")).to_contain_text("greeny")
    assert decision(curator.show(view), "value", "paint", "reddish").target == "red"
    say(tab, "greeny in paint means green")
    tab.locator("form.asked").get_by_role("button", name="yes", exact=True).click()
    expect(tab.locator("#question-title")).to_contain_text("bluey")
    expect(tab.locator(".doing li").first).to_be_visible()
    tab.goto(f"/runs/{view.run}/decisions")
    expect(tab.locator(".message.person")).to_contain_text(["questions", "greeny in paint"])


def test_a_models_reply_stays_text(tab, curator, monkeypatch):
    view = colour_run(curator)
    with scripted_model(monkeypatch, MARKUP):
        tab.goto(f"/runs/{view.run}")
        tab.keys("c")
        say(tab, "Tell me a story about the weather.")
        expect(tab.locator(".message.agent")).to_contain_text(MARKUP)
    assert not tab.locator("#planted").count()


def test_a_question_in_english_shows_its_sql_which_can_be_changed_and_run(tab, curator):
    colour_run(curator)
    tab.goto("/ask")
    for example in tab.locator("[data-example]").all():
        example.click()
        tab.settle()
        assert tab.locator("#answer").is_visible(), tab.text("#ask")
        assert tab.input_value("#sql textarea").lower().startswith(("select", "with"))
    tab.get_by_label("SQL").fill(f"SELECT '{MARKUP}' AS said, count(*) FROM output")
    tab.get_by_role("button", name="Run this SQL").click()
    expect(tab.locator("#answer td")).to_have_text([MARKUP, "11"])


def test_a_question_that_is_not_understood_gets_offers_which_run_on_a_click(tab, curator):
    colour_run(curator)
    tab.goto("/ask")
    tab.expect_refusal(422)
    tab.get_by_label("Your question").fill("How many tiresome runs?")
    tab.get_by_role("button", name="Ask", exact=True).click()
    expect(tab.locator("#offers li")).to_have_count(3)
    tab.get_by_role("button", name="The number of runs.", exact=True).click()
    expect(tab.locator("#reading")).to_have_text("Read as: The number of runs.")
    expect(tab.locator("#answer td")).to_have_text(["1"])
