"""The kernel, the estimator and the CSV reader, against their peers."""

import time
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from plain_loop import plain_loop
from sklearn import linear_model
from timing import call, faster, heading, within

from perceptron_exp import Perceptron, presets
from perceptron_exp.compose.request import compose
from perceptron_exp.datasets.build import build, read_table
from perceptron_exp.learn.starts import starts_of
from perceptron_exp.learn.train import Problem, train
from perceptron_exp.settings import DatasetSettings, Settings
from perceptron_exp.sweeps.runner import Runner

GATE = np.array([[0, 0], [0, 1], [1, 0], [1, 1]], float), np.array([0, 0, 0, 1])
warnings.simplefilter("ignore")


def theirs(epochs):
    return linear_model.Perceptron(shuffle=False, tol=None, max_iter=epochs)


def gate_fit():
    return call(lambda: theirs(6).fit(*GATE), batch=300)


def _against_the_plain_loop(name, data, runs, rule, order, target):
    dataset, seeds = build(data, {}), np.arange(runs)
    values = presets.preset("rule", rule) | presets.preset("init", "uniform") | {"init.seed": seeds, "seed": seeds}
    settings = Settings.of(
        values | {"alpha": 0.01, "theta": 0.5, "learn_theta": True, "max_epochs": 100, "order": order}
    )
    problem, starts = Problem(dataset), starts_of(settings, runs, 1, dataset.inputs)
    loop, x, y = plain_loop(rule, order == "shuffled"), dataset.x[0].copy(), dataset.targets[0, 0].copy()
    if order == "given":
        assert np.array_equal(train(problem, settings, starts).updates, loop(x, y, starts[:, 0].copy(), 0.01, 100))
    mine = call(lambda: train(problem, settings, starts, score=False), 5)
    plain = call(lambda: loop(x, y, starts[:, 0].copy(), 0.01, 100))
    faster(f"{name}, {rule}, {order} order", mine / runs, plain / runs, target)


def kernel():
    heading("The kernel on one thread, for each run, against a plain compiled loop")
    for n, dim, runs, classic in ((200, 2, 1024, 4), (1000, 20, 128, 3)):
        clouds = DatasetSettings("clouds", n=n, dim=dim, distance=4, spread=0.5, noise=0.1)
        measure = partial(_against_the_plain_loop, f"{n:,} x {dim} noisy", clouds)
        measure(runs, "classic", "given", classic)
        for rule in ("margin", "normalized", "averaged"):
            measure(runs, rule, "given", 2)
        measure(runs // 64, "pocket", "given", 2)
        measure(runs, "classic", "shuffled", 2)
    for rule, order, target in (("classic", "given", 4), ("classic", "shuffled", 2), ("pocket", "given", 2)):
        _against_the_plain_loop("AND", DatasetSettings("and", inputs=2), 8192, rule, order, target)
    overrides = ["dataset=clouds", "dataset.noise=0.1", "dataset.n=200", "init=uniform", "init.seed=range(65536)"]
    plan = compose(overrides, lambda request: request.plan)

    def on(threads):
        with Runner(plan, threads).working() as runner:
            list(runner.train([range(plan.size)]))

    faster("200 x 2 noisy, 65,536 runs: two threads against one", call(lambda: on(2)), call(lambda: on(1)), 1.7)


def estimator(sonar=None):
    heading("`Perceptron` against scikit-learn's, for the same epochs")
    faster("`fit`, AND", call(lambda: Perceptron(alpha=1, theta=0).fit(*GATE), batch=300), gate_fit(), 3)
    models = Perceptron().fit(*GATE), theirs(6).fit(*GATE)
    faster("`predict`, AND", *(call(partial(model.predict, GATE[0]), batch=300) for model in models), 1)
    if sonar:
        table = pd.read_csv(sonar, header=None)
        x, y = table.iloc[:, :60].to_numpy(), (table[60] == "M").to_numpy()
        models = Perceptron(alpha=1, order="given", max_epochs=275_227), theirs(275_227)
        faster("`fit`, sonar, 275,227 epochs", *(call(partial(model.fit, x, y), 2) for model in models), 4)
    rng = np.random.default_rng(0)
    for n, dim in ((1_000_000, 2), (600_000, 8), (500_000, 15), (400_000, 30), (200_000, 100)):
        x = rng.normal(size=(n, dim))
        y = ((x @ rng.normal(size=dim) > 0) ^ (rng.random(n) < 0.1)).astype(int)
        models = Perceptron(max_epochs=10), theirs(10)
        faster(f"`fit`, {n:,} x {dim}, 10 epochs", *(call(partial(model.fit, x, y)) for model in models), 2)
        faster(f"`predict`, {n:,} x {dim}", *(call(partial(model.predict, x), 5) for model in models), 1)


def csv():
    import pyarrow as pa
    import pyarrow.csv

    def ours(rows, separator):
        rng = np.random.default_rng(0)
        columns = {f"f{j}": rng.normal(size=rows).round(4) for j in range(20)} | {"y": rng.integers(0, 2, rows)}
        pyarrow.csv.write_csv(pa.table(columns), "large.txt", pyarrow.csv.WriteOptions(delimiter=separator))
        settings = DatasetSettings("csv", path="large.txt")
        assert np.array_equal(read_table(settings).x[0, :, 19], columns["f19"])
        return call(lambda: read_table(settings), 7)

    heading("Reading a table, against `pandas.read_csv`")
    for name, separator, theirs in (("commas", ",", ","), ("spaces", " ", r"\s+")):
        tenth, whole = ours(100_000, separator), ours(1_000_000, separator)
        within(f"1,000,000 rows x 20, {name}", whole, call(partial(pd.read_csv, "large.txt", sep=theirs), 7), 1.5)
        within("the same, against ourselves on 100,000 rows", whole, tenth, 12)
    single = call(partial(pd.read_csv, "large.txt", sep=" "), 7)
    within("spaces, against pandas told that each is single", whole, single, 1.5)
    Path("large.txt").unlink()


def loop_over_clouds(runs=500):
    """Seconds for each run. scikit-learn stops as soon as it can tell that it has converged."""
    began = time.perf_counter()
    for seed in range(runs):
        y = np.arange(100) % 2
        x = np.random.default_rng(seed).normal(size=(100, 2)) * 0.5 + (2 * y[:, None] - 1) * 2**0.5
        linear_model.Perceptron(shuffle=False, max_iter=100, n_iter_no_change=1).fit(x, y)
    return (time.perf_counter() - began) / runs


def loop_over_tables(runs=500):
    x, began = (np.arange(16)[:, None] >> np.arange(4) & 1) * 1.0, time.perf_counter()
    for function in np.linspace(1, 65534, runs).astype(int):
        theirs(100).fit(x, function >> np.arange(16) & 1)
    return (time.perf_counter() - began) / runs
