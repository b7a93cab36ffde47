"""Folders that earlier releases wrote, and what `verify` notices in any folder."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from helpers import ROOT, bare, cli, client_for, logged, paste, write

from perceptron_exp import load, sweep
from perceptron_exp.errors import Refusal
from perceptron_exp.sweeps import measures, migrations
from perceptron_exp.sweeps.store import Sweep
from perceptron_exp.sweeps.verify import verify

STORED = ROOT / "tests" / "stored"
FINISHED = sorted(path for path in STORED.iterdir() if not path.name.endswith(("unfinished", "own-code")))
TRAINING = ["outcome", "epochs", "updates", "errors", "accuracy", "weights", "thresholds", "exact"]
THEORY = ["reason", "margin", "radius", "bound"]


def bits(runs, names=TRAINING):
    return repr(pa.Table.from_pandas(runs[names]).to_pylist())


def assert_same_runs(got, wanted):
    """Theory is redone by today's solver, and so is the same only in its figures. It also reaches every run."""
    assert set(got.columns) == set(wanted.columns) and bits(got) == bits(wanted) and got["radius"].notna().any()
    got, wanted = (runs[wanted["radius"].notna()] for runs in (got, wanted))
    assert got["reason"].str.partition(":")[0].equals(wanted["reason"].str.partition(":")[0])
    np.testing.assert_allclose(got[THEORY[1:]], wanted[THEORY[1:]], rtol=1e-6)


@pytest.mark.parametrize("stored", FINISHED, ids=lambda path: path.name)
def test_folders_of_every_release_load_report_show_resume_and_verify(stored):
    shutil.copytree(stored, "old")
    wanted, results = pd.read_parquet(stored / "runs"), load("old")
    assert bits(results.runs, [*TRAINING, *THEORY]) == bits(wanted, [*TRAINING, *THEORY])
    assert results.summary["converged"].tolist() == pd.read_csv(stored / "summary.csv")["converged"].tolist()
    assert "runs.csv, summary.csv" in cli("verify", "old").stdout

    last = len(wanted) - 1
    printed = cli("show", "old", "--run", last, "--epochs", 1).stdout
    paste(
        printed.partition("Repeat it: ")[2].splitlines()[0] + " mlflow.enabled=false plots.max=0 report.enabled=false"
    )
    assert bits(load().runs) == bits(wanted[last:])

    cli("report", "old")
    assert "perceptron_exp repeat .</pre>" in Path("old/report.html").read_text("utf-8")
    min(Path("old/runs").iterdir()).unlink()
    cli("resume", "old", "mlflow.enabled=false")
    assert_same_runs(pd.read_parquet("old/runs"), wanted)
    assert "summary.md, summary.tex" in cli("verify", "old").stdout
    assert (stored / "manifest.json").read_bytes() == Path("old/manifest.json").read_bytes()


def test_a_stored_folder_keeps_its_curves_and_its_models():
    results = load(shutil.copytree(STORED / "format-2", "old"))
    last = results.curves.groupby("run")["test_accuracy"].last()
    assert last.tolist() == results.runs["test_accuracy"].tolist() and len(results.compare("rule")) == 10
    rows = results.data(29).query("part == 'test'")
    assert results.model(29).score(rows[["light", "water"]], rows["label"]) == results.runs["test_accuracy"][29]


def test_a_stored_folder_with_its_own_code_is_read_without_trust_and_verified_with_it():
    assert load(shutil.copytree(STORED / "format-2-own-code", "old")).runs["rule.kappa"].tolist() == [0.1, 0.1, 1, 1]
    assert "--trust" in cli("verify", "old", status=1).stderr
    assert "Verified: 4 runs" in cli("verify", "old", "--trust").stdout


def test_an_unfinished_folder_ends_as_its_release_would_have_ended_it():
    shutil.copytree(STORED / "format-1-unfinished", "old")
    with pytest.raises(Refusal, match="16 of 24 runs are missing"):
        load("old")
    cli("resume", "old")
    assert_same_runs(pd.read_parquet("old/runs"), pd.read_parquet(STORED / "format-1-finished/runs"))
    cli("verify", "old")
    params = logged(client_for())[1][0].data.params
    assert (params["init.digits"], params["dataset.stratify"], params["theta"]) == ("null", "false", "0.5")


def test_an_old_folder_has_the_new_keys_at_their_old_meaning_and_is_repeated_with_them():
    old = load(shutil.copytree(STORED / "format-1", "old")).runs
    assert old["init.digits"].isna().all() and not old["dataset.stratify"].any()
    cli("repeat", "old", "hydra.sweep.dir=new")
    assert load().folder == Path("new").resolve() and bits(load().runs) == bits(old)
    assert list(load().runs.columns) == list(old.columns) and old["separable"].isna().all()
    assert load(STORED / "format-1-split-table").runs["dataset.features"][0] == "[pm1.0,'wind speed']"


def test_an_old_folder_gets_its_lost_files_back_but_is_not_logged_to_a_store_that_it_may_never_have_been_in():
    shutil.copytree(STORED / "format-1-finished", "old")
    Path("old/runs.csv").unlink()
    assert "runs.csv, which is gone" in cli("verify", "old").stdout
    printed = cli("resume", "old").stdout
    assert (
        Path("old/runs.csv").exists() and list(Path("old/figures").glob("run-*.png")) and not Path("outputs").exists()
    )
    paste(printed.partition("usual store: ")[2].splitlines()[0])
    assert len(logged(client_for())[1]) == 24


@pytest.fixture
def effort():
    """A new result column, declared as any would be."""
    options = {"since_format": 2, "is_metric": True, "pooled": "mean"}
    measures.TRAINING.append(measures.Measure("effort", float, lambda fits: fits.updates / fits.epochs, **options))
    yield
    measures.TRAINING.pop()


def test_one_declaration_takes_a_column_to_the_folder_the_summary_and_mlflow(effort):
    results = sweep("plots.max=0", "report.enabled=false", alpha=0.1, init="uniform", seed=range(3))
    wanted = (results.runs["updates"] / results.runs["epochs"]).tolist()
    assert results.runs["effort"].tolist() == wanted == [run.data.metrics["effort"] for run in logged(client_for())[1]]
    assert results.summary["mean_effort"].tolist() == [pytest.approx(np.mean(wanted))]


def test_a_new_option_and_a_new_column_reach_an_old_folder(effort):
    manifest = shutil.copytree(STORED / "format-1-layer", Path("old")) / "manifest.json"
    stored = json.loads(manifest.read_text("utf-8"))
    del stored["options"]["mlflow_max_runs"]
    manifest.write_text(json.dumps(stored))
    old = Sweep(Path("old"))
    assert old.options.mlflow_max_runs == 10000 and load("old").runs["effort"].isna().all()
    assert verify(old).matches


def test_a_newer_format_is_refused():
    manifest = bare().folder / "manifest.json"
    manifest.write_text(json.dumps({"format": migrations.FORMAT + 1}))
    with pytest.raises(Refusal, match=rf"format {migrations.FORMAT + 1}.*Upgrade"):
        load()


def change(folder, name, run, to):
    [part] = (folder / "runs").iterdir()
    table = pq.read_table(part)
    values = table[name].to_pylist()
    values[run] = to(values[run])
    pq.write_table(table.set_column(table.column_names.index(name), name, pa.array(values, table[name].type)), part)


@pytest.mark.parametrize(
    ("name", "run", "to"),
    [
        ("weights", 1, lambda weights: [np.nextafter(weights[0], 9), weights[1]]),
        ("outcome", 3, lambda _: "converged"),
        ("max_epochs", 1, lambda epochs: epochs + 1),
        ("margin", 1, lambda margin: margin * 1.0001),
        ("margin", 1, lambda _: None),
        ("margin", 3, lambda _: 0.1),
        ("separable", 3, lambda _: True),
        ("radius", 3, lambda radius: radius + 1),
        ("bound", 1, lambda bound: bound + 1),
        ("reason", 0, lambda reason: reason.replace("at most", "at most 1")),
        ("reason", 3, lambda reason: reason.replace("1, 2, 3, 4", "1, 2, 3")),
        ("reason", 3, lambda reason: reason.replace("1, 2", "9, 1, 2")),
        ("reason", 3, lambda reason: reason.replace("samples", "neuron 2, samples")),
        ("reason", 3, lambda _: "the solver cannot tell whether a solution exists"),
    ],
)
def test_verify_names_any_changed_result(name, run, to):
    folder = bare(dataset=["and", "xor"], max_epochs=[2, 100]).folder
    assert verify(Sweep(folder)).matches
    change(folder, name, run, to)
    found = verify(Sweep(folder))
    assert found.differing == 1 and found.examples[0].startswith(f"run {run}: {name} is stored as")


def test_verify_accepts_another_true_conflict_and_the_last_bits_of_a_margin():
    folder = bare(dataset="points", dataset_x=[1, 2, 3, 4], dataset_y=[0, 1, 0, 1]).folder
    for samples in ("1, 2, 3", "2, 3, 4"):
        change(
            folder, "reason", 0, lambda reason, samples=samples: f"{reason.split(':')[0]}: samples {samples} conflict"
        )
        assert verify(Sweep(folder)).matches
    change(folder := bare().folder, "margin", 0, lambda margin: margin * (1 + 1e-12))
    assert verify(Sweep(folder)).matches


def test_verify_checks_every_table_and_names_what_it_does_not():
    folder = bare(dataset=["and", "xor"]).folder
    cli("report")
    assert "Not checked: figures and report.html" in cli("verify").stdout
    for name, old, new, words in [
        ("runs.csv", "cycled", "converged", "run 1: outcome in runs.csv"),
        ("runs.csv", "0.17,0.17", "0.17,0.18", "run 0: w2 in runs.csv"),
        ("runs.csv", ",463,", ",464,", "run 0: bound in runs.csv"),
        ("summary.csv", "no hyperplane", "a hyperplane", "setting 1: reason in summary.csv"),
        ("summary.md", "0 of 1", "1 of 1", "summary.md is not what the runs give"),
        ("summary.tex", "18", "17", "summary.tex is not what the runs give"),
    ]:
        saved = (folder / name).read_bytes()
        write(folder / name, saved.replace(old.encode(), new.encode()))
        assert words in cli("verify", status=1).stdout
        write(folder / name, saved)
