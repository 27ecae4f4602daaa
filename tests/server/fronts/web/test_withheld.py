from playwright.sync_api import expect

from tests.server.fronts.web.colours import colour_run

TABLE = "paint,n\n" + "red,1\n" * 8 + "Zorblat,1\nask Ottoline,1\n"


def test_withheld_values_are_listed_and_one_is_cleared(tab, curator):
    view = colour_run(curator, TABLE)
    tab.goto(f"/runs/{view.run}/withheld")
    expect(tab.locator("tbody tr")).to_contain_text(["Zorblat", "ask Ottoline"])
    tab.get_by_role("button", name="Clear for sharing Zorblat in paint").click()
    expect(tab.get_by_role("heading", name="1 value held back")).to_be_visible()
    assert [each.value for each in curator.do("list_withheld", run=view.run).values] == ["ask Ottoline"]
