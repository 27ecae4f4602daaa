"""The system's Chromium, and a page in it that notes every console error and every request to another address."""

import os
import shutil
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

from tests.server.web_server import SECRET

_NAMES = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable")
_APPLICATIONS = [f"/Applications/{name}.app/Contents/MacOS/{name}" for name in ("Chromium", "Google Chrome")]
_PATIENCE_MS = 60_000


def find_chromium():
    found = [os.environ.get("CHROMIUM"), *map(shutil.which, _NAMES), *_APPLICATIONS]
    return next((path for path in found if path and Path(path).is_file()), None)


@contextmanager
def chromium():
    expect.set_options(timeout=_PATIENCE_MS / 2)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=find_chromium())
        try:
            yield browser
        finally:
            browser.close()


class Tab:
    """Has all that a Playwright page has."""

    def __init__(self, browser, address, **options):
        options = {"viewport": {"width": 1366, "height": 768}} | options
        self.page = browser.new_context(base_url=address, **options).new_page()
        self.page.request.get(f"/?token={SECRET}", max_redirects=0)
        self.address, self.faults, self.requests, self._expected = address, [], [], []
        self.page.set_default_timeout(_PATIENCE_MS)
        self.page.on("console", self._logged)
        self.page.on("pageerror", lambda error: self.faults.append(f"Uncaught: {error}"))
        self.page.on("dialog", lambda dialog: (self.faults.append(f"Dialog: {dialog.message}"), dialog.dismiss()))
        # Routing turns the cache off, in which a browser would keep the icon.
        self.page.on("request", lambda request: request.url.endswith(".svg") or self.requests.append(request))
        self.page.route(lambda url: not url.startswith(f"{address}/"), self._left)

    def __getattr__(self, name):
        return getattr(self.page, name)

    def _logged(self, message):
        status = next((status for status in self._expected if f"status of {status}" in message.text), None)
        if status:
            self._expected.remove(status)
        elif message.type == "error":
            self.faults.append(f"Console: {message.text} {message.location['url']}")

    def _left(self, route):
        self.faults.append(f"Outside request: {route.request.url}")
        route.abort()

    def expect_refusal(self, status):
        """Chromium logs every 4xx as an error, also one that the page then puts in words."""
        self._expected.append(status)

    def settle(self):
        self.page.wait_for_load_state()
        self.page.wait_for_selector("body:not([data-busy])")

    def keys(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)
            self.settle()

    def write(self, text):
        self.page.keyboard.insert_text(text)

    def tab_to(self, locator):
        for _ in range(120):
            if locator.evaluate("element => element === document.activeElement"):
                return
            self.page.keyboard.press("Tab")
        raise AssertionError(f"The Tab key does not reach {locator}.")

    def text(self, selector):
        return " ".join(self.page.inner_text(selector).split())


if __name__ == "__main__":
    raise SystemExit(find_chromium() is None)
