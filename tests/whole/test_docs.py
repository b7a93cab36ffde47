"""The manual's commands and examples, run as written."""

import doctest
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import ROOT, one_run, posix_only

from perceptron_exp import presets
from perceptron_exp.commands import as_override
from perceptron_exp.schema import KEYS

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def text_of(page):
    return page.read_text("utf-8")


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", text_of(page), re.MULTILINE | re.DOTALL)


@posix_only
@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "bash")], ids=lambda page: page.name)
def test_commands(page):
    env = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    done = subprocess.run(["bash", "-e"], input="".join(blocks(page, "bash")), text=True, capture_output=True, env=env)
    assert done.returncode == 0 and "Results:" in done.stdout, done.stderr
    if page.name in ("README.md", "tutorial.md"):  # their text is output
        assert set("".join(blocks(page, "text")).splitlines()) <= set(done.stdout.splitlines())


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")], ids=lambda page: page.name)
def test_python_examples(page):
    failed, attempted = doctest.testfile(str(page), module_relative=False)
    assert attempted > 4 and not failed


def test_each_example_of_a_reason_gives_it():
    section = text_of(ROOT / "docs/learning-rule.md").partition("## Reasons")[2].partition("##")[0]
    examples = re.findall(r"^\| (.*?)(?:, with .*)? \| `(.*)` \|$", section, re.MULTILINE)
    assert len(examples) == 13
    for reason, overrides in examples:
        assert one_run(*overrides.replace('"', "").split())["reason"].startswith(reason)


def test_links_resolve():
    for page in [*PAGES, ROOT / "CHANGELOG.md"]:
        for path, anchor in re.findall(r'(?:\]\(|src=")([^)#"]*)#?([^)"]*)', text_of(page)):
            target = page.parent / path if path else page
            assert target.exists(), f"{page.name}: {path}"
            if anchor:
                titles = re.findall(r"^#+ (.*)", text_of(target), re.MULTILINE)
                assert anchor in [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles]


def table_rows():
    """The cells of each row of the tables that list keys."""
    lines = [
        line
        for page in ("configuration.md", "tables.md", "learning-rule.md")
        for line in text_of(ROOT / "docs" / page).split("\n")
    ]
    return [[cell.strip() for cell in line.split("|")[1:]] for line in lines if line.startswith("| `")]


def test_every_key_has_a_row_under_its_whole_name():
    documented = {name for row in table_rows() for name in re.findall(r"`([\w.]+)[`=]", " ".join(row[:2]))}
    for row in table_rows():  # an option's row lists its own keys
        if group := re.match(r"`(dataset|init)=", row[0]):
            documented |= {f"{group[1]}.{key}" for key in re.findall(r"`(\w+)`", row[1])}
    assert {name for name in KEYS if not name.endswith(".kind")} - documented == set()


def test_the_defaults_in_the_manual_are_the_real_ones():
    real = presets.defaults() | presets.preset("dataset", "csv")
    stated = {row[0].strip("`"): row[1].strip("`") for row in table_rows() if row[0].strip("`") in real}
    assert set(real) & set(KEYS) - set(stated) == {"dataset.kind", "rule.kind"}
    for name, text in stated.items():
        assert text in (as_override(real[name]), real[name]) or (text, real[name]) == ("", "???"), name
