"""Opens the page of `report --html` in the system's Chromium or Firefox, through Playwright."""

import os
import shutil
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest

from tests.support.run import kit

_TIMEOUT_MS = 15_000
_CHROMIUM_ONLY = {"java_script_enabled", "color_scheme"}
_PROGRAMS = {"chromium": ("chromium", "chromium-browser", "google-chrome"), "firefox": ("firefox-esr",)}
_OPTIONS = {
    "chromium": {"args": ["--disable-gpu", "--disable-background-networking", "--disable-component-update"]},
    "firefox": {"channel": "moz-firefox"},  # over WebDriver BiDi, which needs no patched build
}


@contextmanager
def launched(name="chromium"):
    """A browser with a scratch home folder of its own, so that it can outlast one test."""
    from playwright.sync_api import sync_playwright  # the Windows tests run without it

    program = next(filter(None, map(shutil.which, _PROGRAMS[name])), None)
    if name == "firefox" and not program:
        pytest.skip("firefox-esr is not installed")
    assert program, "Chromium is missing: run `make setup`."
    # Chromium keeps a socket in TMPDIR, and a socket's path must be short.
    with tempfile.TemporaryDirectory(prefix="ck", dir="/tmp") as scratch, sync_playwright() as playwright:
        env = {"HOME": scratch, "TMPDIR": scratch, "PATH": os.defpath, "LANG": "C.UTF-8"}
        with playwright[name].launch(executable_path=program, env=env, **_OPTIONS[name]) as browser:
            yield browser


@contextmanager
def report_pages(browser):
    """Gives a function that writes a report with these arguments and opens it. Its keywords describe the window.

    No page may raise an error, break its content security policy or load anything.
    """
    file, faults = Path.home() / "page.html", []

    def note(fault):
        faults.append(fault)

    with ExitStack() as pages:

        def open_report(*arguments, **options):
            if browser.browser_type.name == "firefox" and _CHROMIUM_ONLY.intersection(options):
                pytest.skip("Playwright cannot set this in Firefox")
            kit("report", *arguments, "--html", file)
            page = pages.enter_context(browser.new_context(**options)).new_page()
            page.set_default_timeout(_TIMEOUT_MS)
            page.on("pageerror", note)
            page.on("console", note)
            page.on("request", lambda request: request.url.startswith(file.as_uri()) or note(request))
            page.goto(file.as_uri())
            return page

        yield open_report
    assert faults == []


def texts(page, selector):
    """The text of each visible match."""
    return page.locator(f"{selector} >> visible=true").all_inner_texts()


def totals(page):
    numbers = page.locator("[data-total]").all()
    return {number.get_attribute("data-total"): int(number.inner_text().replace(",", "")) for number in numbers}
