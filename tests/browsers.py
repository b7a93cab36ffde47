"""Real browsers, as Debian has them."""

import shutil
from contextlib import contextmanager

import pytest
from helpers import needs
from playwright.sync_api import sync_playwright

from perceptron_exp import sweep

_NAMES = {"chromium": ("chromium", "chromium-browser", "google-chrome"), "firefox": ("firefox-esr", "firefox")}
PROGRAMS = {browser: next(filter(None, map(shutil.which, names)), None) for browser, names in _NAMES.items()}
in_chromium = needs(PROGRAMS["chromium"], "Chromium on PATH")
in_both = pytest.mark.parametrize(
    "browser", [pytest.param(name, marks=needs(program, f"{name} on PATH")) for name, program in PROGRAMS.items()]
)


@contextmanager
def new_page(browser="chromium", **context):
    with sync_playwright() as playwright:
        if browser == "chromium":
            started = playwright.chromium.launch(executable_path=PROGRAMS[browser])
        else:  # a stock Firefox takes its colour scheme only from its own settings
            scheme = {"layout.css.prefers-color-scheme.content-override": int(context.get("color_scheme") != "dark")}
            options = {"channel": "moz-firefox", "executable_path": PROGRAMS[browser], "firefox_user_prefs": scheme}
            started = playwright.firefox.launch(**options)
        try:
            yield started.new_context(**context).new_page()
        finally:
            started.close()


@contextmanager
def report_of(*overrides, browser="chromium", **context):
    """A new sweep's page and results. Fails on any console error or network request."""
    results = sweep("mlflow.enabled=false", *overrides)
    address, faults = (results.folder / "report.html").resolve().as_uri(), []
    with new_page(browser, **context) as page:
        page.on("console", lambda message: faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda dialog: faults.append(dialog.message))
        page.on("request", lambda request: request.url.startswith((address, "data:")) or faults.append(request.url))
        page.goto(address)
        yield page, results
    assert not faults
