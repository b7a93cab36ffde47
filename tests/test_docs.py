"""The manual's commands and examples, run as written."""

import doctest
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import ROOT, cli, one_run

from perceptron_exp.settings import KEYS

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "bash")], ids=lambda page: page.name)
def test_commands(page):
    env = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    done = subprocess.run(["bash", "-e"], input="".join(blocks(page, "bash")), text=True, capture_output=True, env=env)
    assert done.returncode == 0 and "Results:" in done.stdout, done.stderr


def test_python_examples():
    failed, attempted = doctest.testfile(str(ROOT / "docs/python.md"), module_relative=False)
    assert attempted > 10 and not failed


def test_the_readme_shows_real_output():
    def undated(text):
        return re.sub(r"outputs/[\d_-]+", "", text)

    assert undated(cli("-m", "alpha=0.01,0.1").stdout) == undated(blocks(PAGES[0], "text")[0])


def test_each_example_of_a_reason_gives_it():
    section = (ROOT / "docs/learning-rule.md").read_text().partition("## Reasons")[2].partition("##")[0]
    examples = re.findall(r"^\| (.*?)(?:, with .*)? \| `(.*)` \|$", section, re.MULTILINE)
    assert len(examples) == 6
    for reason, overrides in examples:
        assert one_run(*overrides.replace("'", "").split())["reason"].startswith(reason)


def test_links_resolve_and_every_key_is_documented():
    for page in PAGES:
        for link in re.findall(r'(?:\]\(|src=")([^)#"]+)', page.read_text()):
            assert (page.parent / link).exists(), f"{page.name}: {link}"
    words = set(re.findall(r"\w+", "".join(page.read_text() for page in PAGES)))
    assert {name.rpartition(".")[2] for name in KEYS} - {"kind"} <= words
