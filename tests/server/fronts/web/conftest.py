import pytest

from tests.server.fronts.web.browser import Tab, chromium, find_chromium
from tests.server.web_server import served, working


# Not for the session: Playwright keeps an event loop running in this thread, in which no other test could start one.
@pytest.fixture(scope="package")
def window():
    if find_chromium() is None:
        pytest.fail("These tests need Chromium. `make test` installs it; or set CHROMIUM to its path.", pytrace=False)
    with chromium() as browser:
        yield Tab(browser)


@pytest.fixture
def address(door):
    with served(door) as address:
        yield address


@pytest.fixture
def worker(door):
    with working(door):
        yield


@pytest.fixture
def tab(window, address):
    with window.visiting(address):
        yield window
    assert window.faults == []
