"""The report in real browsers: sorted, on a phone, in the dark and on paper."""

import base64
import io
import re
import shutil
import subprocess

import numpy as np
import pytest
from browsers import in_both, in_chromium, report_of
from helpers import needs, write
from PIL import Image


def sorted_by(page, title, clicks=1):
    column = 1 + page.locator("#table th").all_inner_texts().index(title)
    for _ in range(clicks):
        page.press(f"#table th:nth-child({column})", "Enter")
    return page.locator(f"#table td:nth-child({column})").all_inner_texts()


@in_both
def test_the_table_sorts_by_the_numbers_in_its_cells(browser):
    grid = ("alpha=0.001,0.01,0.02,0.05,0.1,0.3,1", "seed=range(9)", "init=uniform", "plots.max=0")
    with report_of(*grid, browser=browser) as (page, results):
        summary = results.summary
        assert sorted_by(page, "median epochs")[-1] == "> 100"
        halves = [
            [float(end.replace("> 100", "inf")) for end in text.split(" to ")]
            for text in sorted_by(page, "middle half")
        ]
        assert [[half[0], half[-1]] for half in halves] == sorted(
            summary[["q1_epochs", "q3_epochs"]].to_numpy().tolist()
        )
        updates = [float(text.removeprefix("at least ")) for text in sorted_by(page, "mean updates")]
        assert updates == pytest.approx(sorted(summary["mean_updates"]), abs=0.051)


@in_chromium
def test_a_table_that_is_cut_still_has_the_extremes_and_says_so_first():
    with report_of("experiment=threshold_functions", "plots.max=0") as (page, results):
        epochs = [text for text in sorted_by(page, "median epochs", 2) if text.isdigit()]
        assert int(epochs[0]) == results.runs.query("outcome == 'converged'")["epochs"].max()
        most = sorted_by(page, "updates", 2)[0].removeprefix("at least ").replace(",", "")
        assert int(most) == results.runs["updates"].max()
        assert "Of 65,536 settings" in page.inner_text(".note:has(+ .scroll)")


@in_both
def test_a_dark_phone_gets_a_dark_page_that_fits_and_can_be_read(browser):
    phone = {"viewport": {"width": 390, "height": 700}, "color_scheme": "dark"}
    with report_of("alpha=0.01,0.1", "theta=0.5,0", "dataset=and,xor", browser=browser, **phone) as (page, _):
        assert page.evaluate("document.documentElement.scrollWidth") <= 390
        pixels = np.asarray(Image.open(io.BytesIO(page.screenshot(full_page=True))).convert("L"))
        assert (pixels > 200).mean() < 0.1
        for source, shrunk in page.evaluate("[...document.images].map(i => [i.src, i.clientWidth / i.naturalWidth])"):
            drawing = base64.b64decode(source.partition(",")[2]).decode()
            points = min(map(float, re.findall(r"font(?:-size)?:[^;\"]*?([\d.]+)px", drawing)))
            assert points * 4 / 3 * shrunk > 8
        assert page.evaluate("document.querySelector('#plane text').getBoundingClientRect().height") > 12


@in_chromium
@needs(shutil.which("pdftotext"), "pdftotext on PATH")
def test_on_paper_every_page_of_the_table_has_all_its_columns_and_their_headings():
    axes = (
        "alpha=0.001,0.01,0.1",
        "theta=0.5,0,1",
        "max_epochs=50,100",
        "activation=step,sign",
        "learn_theta=true,false",
    )
    grid = ("order=given,shuffled_once", "seed=0,1,2", "init=uniform", "plots.max=2")
    with report_of(*axes, *grid, color_scheme="dark") as (page, results):
        page.pdf(path="report.pdf", format="A4", margin=dict.fromkeys(("left", "right", "top", "bottom"), "15mm"))
        last_column = page.locator("#table td:last-child").all_inner_texts()
    text = subprocess.run(
        ["pdftotext", "-layout", "report.pdf", "-"], capture_output=True, text=True, check=True
    ).stdout
    rows = [re.findall(r"^ *\d+ +0\.\d+ .* \d of 3 .*$", sheet, re.MULTILINE) for sheet in text.split("\f")]
    assert sum(map(bool, rows)) > 1
    assert all("learn_theta" in sheet and "updates" in sheet for sheet, own in zip(text.split("\f"), rows) if own)
    printed = [row for own in rows for row in own]
    assert len(printed) == len(results.summary) and all(map(str.endswith, printed, last_column))
    assert "Mistakes by epoch" in text and "Undo" not in text


@in_both
def test_labels_stay_text(browser):
    label = "</script><script>alert(1)</script>"
    write("t.csv", f"<img src=x>,b,y\n0,0,{label}\n1,1,<b>yes\n")
    with report_of("dataset=csv", "dataset.path=t.csv", browser=browser) as (page, _):
        assert label in page.inner_text("#add0") and "<b>yes" in page.inner_text("#equation")


@in_chromium
def test_the_page_reads_without_javascript():
    with report_of("alpha=0.01,0.1", java_script_enabled=False) as (page, _):
        assert page.inner_text("h1") == "Both runs converged."
        assert page.is_visible("#table") and page.is_hidden("#explorer")
