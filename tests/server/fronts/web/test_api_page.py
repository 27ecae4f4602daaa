from playwright.sync_api import expect


def test_the_page_of_the_api_shows_a_route_with_its_fields(tab):
    tab.goto("/docs")
    tab.click("[data-path='/v1/runs/{run}/explain']")
    expect(tab.locator("tr[data-param-name=column]")).to_contain_text("A source column, or a column of the output.")
