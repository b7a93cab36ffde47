"""The package as users install it, used from an unrelated folder."""

import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest
from helpers import ROOT, posix_only, write

pytestmark = posix_only


def run(*command, **options):
    done = subprocess.run([str(word) for word in command], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def project_copy():
    for name in ("conf", "perceptron_exp", "hydra_plugins"):
        shutil.copytree(ROOT / name, Path("source", name), ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, "source")
    return Path("source").resolve()


def wheel_from_the_sdist():
    run(sys.executable, "-m", "build", project_copy(), "--outdir", "dist")
    return next(Path("dist").glob("*.whl"))


def git_url():
    source = project_copy()
    for words in (
        ["init"],
        ["add", "."],
        ["-c", "user.name=test", "-c", "user.email=test@example.org", "commit", "-m", "All"],
    ):
        run("git", *words, cwd=source)
    return f"git+{source.as_uri()}"


@pytest.mark.parametrize("package", [wheel_from_the_sdist, git_url])
def test_the_main_job_runs_from_an_install_that_cannot_be_written_to(package, monkeypatch):
    venv.create("env")
    python = Path("env/bin/python").absolute()
    run(sys.executable, "-m", "pip", "--python", python, "install", "--no-deps", "--no-compile", package())
    shutil.rmtree("source")
    [site] = Path("env").resolve().glob("lib/python*/site-packages")
    write(site / "libraries.pth", sysconfig.get_path("purelib"))  # borrows the dependencies, not this checkout
    # Root ignores permissions, so files stand where every cache folder would go.
    for folder in [path.parent for path in site.rglob("__init__.py")]:
        write(folder / "__pycache__", "")
    monkeypatch.setenv(
        "XDG_CACHE_HOME", str(write("cache", "").resolve()) if package is git_url else str(Path("cache").resolve())
    )
    before = set(site.rglob("*"))
    write("work/conf/experiment/mine.yaml", "dataset:\n  coding: binary\n")
    printed = run(python.with_name("perceptron-exp"), "-m", "alpha=0.01,0.1", "experiment=mine", cwd="work")
    assert "0.17, 0.17" in printed and "MLflow:  2 runs" in printed and list(Path("work/outputs").glob("*/report.html"))
    assert str(site) in run(python, "-c", "import perceptron_exp; print(perceptron_exp.__file__)", cwd="work")
    assert set(site.rglob("*")) == before
