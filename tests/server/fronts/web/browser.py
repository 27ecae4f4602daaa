"""The system's Chromium, and a page in it that notes every console error and every request to another address."""

import os
import shutil
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urljoin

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
    """It can resolve no name, so nothing leaves the machine."""
    expect.set_options(timeout=_PATIENCE_MS / 2)
    options = ["--disable-gpu", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=find_chromium(), args=options)
        try:
            yield browser
        finally:
            browser.close()


class Tab:
    """Has all that a Playwright page has. Opening one costs more than most tests, so it visits server after server."""

    def __init__(self, browser):
        self.page = browser.new_context(reduced_motion="reduce").new_page()
        self.page.on("console", self._logged)
        self.page.on("pageerror", lambda error: self.faults.append(f"Uncaught: {error}"))
        self.page.on("dialog", lambda dialog: (self.faults.append(f"Dialog: {dialog.message}"), dialog.dismiss()))
        self.page.on("request", self._asked)

    @contextmanager
    def visiting(self, address):
        self.address, self.faults, self.requests, self._expected = address, [], [], []
        self.page.context.clear_cookies()
        self.page.set_default_timeout(_PATIENCE_MS)
        self.page.set_viewport_size({"width": 1366, "height": 768})
        self.page.emulate_media(color_scheme="light")
        self.page.request.get(f"{address}/?token={SECRET}", max_redirects=0)
        try:
            yield self
        finally:
            self.page.unroute_all(behavior="ignoreErrors")
            self.page.goto("about:blank")

    def goto(self, path):
        return self.page.goto(urljoin(self.address, path))

    def __getattr__(self, name):
        return getattr(self.page, name)

    def _logged(self, message):
        status = next((status for status in self._expected if f"status of {status}" in message.text), None)
        if status:
            self._expected.remove(status)
        elif message.type == "error":
            self.faults.append(f"Console: {message.text} {message.location['url']}")

    def _asked(self, request):
        if not request.url.removeprefix("blob:").startswith((f"{self.address}/", "data:")):
            self.faults.append(f"Outside request: {request.url}")
        elif not request.url.endswith(".svg"):
            self.requests.append(request)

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

    def press(self, name, role="button"):
        self.page.get_by_role(role, name=name, exact=True).click()
        self.settle()

    def unfold(self, words):
        self.page.locator("summary", has_text=words).click()

    def fill_in(self, within="main", **fields):
        for name, text in fields.items():
            self.page.locator(f"{within} [name={name}]:visible").fill(text)

    def saved(self, name, role="link"):
        with self.page.expect_download() as download:
            self.press(name, role)
        return download.value.path()

    def text(self, selector):
        return " ".join(self.page.inner_text(selector).split())


def files(texts):
    """For a file field, of texts by their files' names."""
    return [{"name": name, "mimeType": "text/plain", "buffer": text.encode()} for name, text in texts.items()]


if __name__ == "__main__":
    raise SystemExit(find_chromium() is None)
