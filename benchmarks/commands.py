"""Whole commands, from the start of Python to its exit."""

import shutil
import sqlite3
import sys
import tempfile
from contextlib import closing
from functools import cache
from pathlib import Path

import in_process
import numpy as np
from timing import STOCK, call, command, faster, heading, ours, shown, within

from perceptron_exp import load, matlab, sweep

TEN_THOUSAND = "alpha=0.01,0.1 seed=range(5000) init=uniform"
SHAPES = {
    "five short axes": (
        "alpha=logspace(0.01,1,10) theta=range(0,1,0.1) max_epochs=range(10,110,10) tie=0,1 seed=range(5)"
    ),
    "one long axis": "alpha=range(0.0001,1.0001,0.0001)",
    "a new dataset for each run": "dataset=clouds seed=range(10000)",
    "a new size of dataset for each run": "dataset=clouds dataset.n=range(4,104) dataset.dim=range(1,101)",
    "200 combinations of groups": (
        "dataset=and,or,xor,nand,nor,xnor,not,boolean,clouds,teacher "
        "init=zeros,uniform,rands,normal rule=classic,normalized,margin,pocket,averaged seed=range(50)"
    ),
    "an interpolated key": "seed=range(1,10001) alpha=0.${seed}",
    "shuffled order": "order=shuffled seed=range(10000)",
    "every rule": "rule=glob(*) dataset=clouds dataset.noise=0.1 init=uniform init.seed=range(833)",
    "folds of a table, with curves": "dataset=iris dataset.folds=10 seed=range(1000) curves.points=20",
    "a layer": "dataset=points dataset.x=[[0,0],[0,1],[1,0],[1,1]] dataset.y=[a,b,c,d] init=normal seed=range(10000)",
    "1 to 1,000 inputs": "dataset=teacher dataset.n=20 dataset.dim=1,10,100,1000 seed=range(2500)",
    "very uneven lengths": "dataset=random_labels dataset.n=8 dataset.dim=3 max_epochs=20000 seed=range(10000)",
}


def empty_store():
    shutil.rmtree("outputs", ignore_errors=True)
    ours("")


def runs_in(database):
    """Counted in the store itself."""
    with closing(sqlite3.connect(database)) as store:
        query = "SELECT count(DISTINCT run_uuid) FROM latest_metrics WHERE key = 'updates'"
        return store.execute(query).fetchone()[0]


def logged(overrides):
    """The seconds that 10,000 runs take."""
    before = runs_in("outputs/mlflow.db")
    seconds = ours(overrides).seconds
    assert runs_in("outputs/mlflow.db") - before >= 9_900
    return seconds


@cache
def stock(runs, plots):
    repeats, before = 3 if runs == 2 else 1, runs_in("stock.db") if Path("stock.db").exists() else 0
    timed = command([*STOCK, "-m", "alpha=0.01,0.1", f"seed=range({runs // 2})", f"plots={plots}"], repeats)
    assert runs_in("stock.db") - before == runs * repeats
    return timed.seconds


def stock_for(runs):
    """Extrapolated from 2 and 100 runs, plots off."""
    return stock(2, False) + (stock(100, False) - stock(2, False)) / 98 * (runs - 2)


def main_job():
    heading("The main job, against the stock script")
    shutil.rmtree("outputs", ignore_errors=True)
    Path("stock.db").unlink(missing_ok=True)
    first = ours("-m alpha=0.01,0.1", NUMBA_CACHE_DIR=tempfile.mkdtemp(dir="."))
    within(
        "the very first run, compiling included", first.seconds, command([*STOCK, "-m", "alpha=0.01,0.1"]).seconds, 0.93
    )
    warm = ours("-m alpha=0.01,0.1", 3)
    within("2 runs", warm.seconds, stock(2, True), 0.42)
    within("2 runs, until the answer is printed", warm.first_line, stock(2, True), 0.5)
    drawn, plain = [], []
    for _ in range(3):
        for times, extra in ((drawn, ""), (plain, " plots.max=0 report.enabled=false")):
            empty_store()
            times.append(logged(TEN_THOUSAND + extra))
    faster("10,000 runs, all logged (stock extrapolated)", min(drawn), stock_for(10_000), 200)
    within("the same, against ourselves with no figures or report", min(drawn), min(plain), 1.33)
    billion, hundred = (ours(f"dataset=xor max_epochs={epochs}", 3).seconds for epochs in (10**9, 100))
    within("XOR for 10^9 epochs, against ourselves for 100", billion, hundred, 1.1)
    Path("empty.py").write_text("import hydra\nhydra.main(None, version_base='1.3')(lambda config: None)()\n")
    empty = command([sys.executable, "empty.py"], 5).seconds
    for arguments, status in (("--help", 0), ("--cfg job", 0), ("alpha=-1", 1)):
        within(f"`{arguments}`, against an empty Hydra app", ours(arguments, 5, status=status).seconds, empty, 2)


def large():
    heading("Large sweeps, against scikit-learn in a loop (extrapolated from 300 to 500 fits)")
    empty_store()
    million, ten = (ours(f"alpha=0.01,0.1 init=uniform seed=range({runs // 2})", 2) for runs in (10**6, 10**7))
    faster("10 million gate runs, for each run", ten.seconds / 10**7, in_process.gate_fit(), 1500)
    within("their peak memory, against 1 GB", ten.megabytes, 1000, 1, "{:,.0f} MB".format)
    assert load().summary["runs"].sum() == 10**7
    clouds = ours("dataset=clouds seed=range(1000000)", 3).seconds
    assert load().summary[["runs", "separable"]].notna().all(axis=None)  # which it is only if every run is diagnosed
    faster("a million clouds, all diagnosed", clouds, 10**6 * in_process.loop_over_clouds(), 150)
    faster(
        "65,536 truth tables",
        ours("experiment=threshold_functions", 2).seconds,
        2**16 * in_process.loop_over_tables(),
        10,
    )
    heading("Ten times the size, against ourselves")
    within("10 million runs against 1 million", ten.seconds, million.seconds, 12)
    more = ours("alpha=0.01,0.1 init=uniform seed=range(15000000) mlflow.enabled=false")
    within("peak memory, 30 million runs against 10", more.megabytes, ten.megabytes, 1.2, "{:,.0f} MB".format)
    for name, template, size in (
        ("settings", "alpha=range(1,{})", 300_001),
        ("samples", "dataset=clouds dataset.noise=0.1 dataset.n={}", 200_000),
        ("inputs", "dataset=clouds dataset.noise=0.1 dataset.n=1000 dataset.dim={}", 1000),
    ):
        small, big = (ours(template.format(count)).seconds for count in (size, 10 * size))
        within(f"{name}: {10 * round(size, -1):,} against {round(size, -1):,}", big, small, 12)


def shapes():
    heading("10,000 runs of any shape, all logged, against the stock script (extrapolated)")
    for name, overrides in SHAPES.items():
        ours(f"{overrides} mlflow.enabled=false plots.max=0")  # so that the loops which it needs are compiled
        empty_store()
        faster(name, logged(overrides), stock_for(10_000), 200)
    ours("seed=range(90000) mlflow.max_runs=90000")
    faster("into a store that holds 100,000 runs", logged(TEN_THOUSAND), stock_for(10_000), 200)


def _on_a_sweep(overrides):
    times = {"`sweep()`": call(lambda: sweep(*overrides.split()), 2), "`load().runs`": call(lambda: load().runs)}
    return times | {f"`{verb}`": ours(verb).seconds for verb in ("show --run 1", "report", "verify", "resume")}


def _in_matlab(samples):
    p = np.random.default_rng(0).normal(size=(10, samples))
    net, t = matlab.newp([[-1, 1]] * 10), p[0] > 0.1
    calls = {"train": lambda: matlab.train(net, p, t), "adapt": lambda: matlab.adapt(net, p, t)}
    return {f"`matlab.{name}`": call(work) for name, work in (calls | {"sim": lambda: matlab.sim(net, p)}).items()}


def interfaces():
    heading("Each verb on a sweep of 2 runs, against that sweep")
    empty_store()
    swept = ours("alpha=0.01,0.1", 3).seconds
    Path("rows.csv").write_text("x1,x2\n0,1\n1,1\n")
    verbs = ("show --run 1", "plot x=alpha y=updates", "compare alpha --measure updates", "predict --run 1 rows.csv")
    for verb in (*verbs, "list", "verify", "resume", "repeat"):
        within(f"`{verb}`", ours(verb, 3).seconds, swept, 1)
    print("\n### The other interfaces\n\nSmall is 2 runs or 4 samples; large is a million of either.\n")
    print("| call | small | large |\n|---|---:|---:|")
    small = _on_a_sweep("alpha=0.01,0.1") | _in_matlab(4)
    large = _on_a_sweep("alpha=0.01,0.1 init=uniform seed=range(500000)") | _in_matlab(10**6)
    for name in small:
        print(f"| {name} | {shown(small[name])} | {shown(large[name])} |")
