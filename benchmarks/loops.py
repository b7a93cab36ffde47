"""The engine on one thread, against the plain compiled loop."""

import numpy as np
from plain_loop import plain_loop, plain_loop_around
from timing import call, faster, heading, within

from perceptron_exp import presets
from perceptron_exp.compose.request import compose
from perceptron_exp.datasets.build import build_many
from perceptron_exp.datasets.table import Table
from perceptron_exp.engine.problem import Problem
from perceptron_exp.engine.train import train
from perceptron_exp.schema import Settings
from perceptron_exp.sweeps.runner import Runner
from perceptron_exp.sweeps.trainer import Trainer


def adatron(net, target, kappa=0.1):
    if target * net < kappa:
        return target * kappa - net
    return 0.0


class Job:
    """Runs from random starts, for up to 100 epochs, on one dataset or on one each."""

    def __init__(self, runs, dataset, rule="classic", order="given", own_data=False, rule_keys=(), **keys):
        self.runs, self.datasets, seeds = runs, runs if own_data else 1, np.arange(runs)
        values = presets.preset("dataset", dataset) | {f"dataset.{name}": value for name, value in keys.items()}
        values |= presets.preset("init", "uniform") | {"init.seed": seeds, "dataset.seed": seeds[: self.datasets]}
        values |= {"rule.kind": "python", "rule.code": rule} if callable(rule) else presets.preset("rule", rule)
        values |= {"alpha": 0.01, "theta": 0.5, "learn_theta": True, "max_epochs": 100, "order": order, "seed": seeds}
        self.settings = Settings.of(values | dict(rule_keys))
        self.problem, self.which = self.generate(), seeds if own_data else None
        self.x, self.y = self.problem.x.copy(), self.problem.targets[:, 0].copy()
        self.starts = self.settings.starts(runs, self.problem.dataset, self.which)

    def generate(self):
        source = self.settings.dataset
        [(_, stack)] = build_many(
            source, {source.key: source.read()} if isinstance(source, Table) else {}, self.datasets
        )
        return Problem(stack, self.settings.rule.view)

    def train(self):
        return train(self.problem, self.settings, self.starts, self.which, scored=False)

    def against(self, name, plain, target):
        """plain(starts) gives each run's updates. Its shuffles are not ours, so only given orders can be compared."""
        if self.settings.order == "given":
            assert np.array_equal(self.train().updates, plain(self.starts[:, 0].copy()))
        mine, theirs = call(self.train, 5), call(lambda: plain(self.starts[:, 0].copy()))
        faster(name, mine / self.runs, theirs / self.runs, target)


def _against_the_plain_loop(name, target, runs, dataset, rule="classic", order="given", **keys):
    job, loop = Job(runs, dataset, rule, order, **keys), plain_loop(rule, order == "shuffled")
    job.against(name, lambda starts: loop(job.x, job.y, starts, 0.01, 100), target)
    return job


def shared_data():
    heading("The engine on one thread, for each run, against a plain compiled loop")
    for n, dim, runs, classic in ((200, 2, 1024, 4), (1000, 20, 128, 3)):
        for rule, order, count, target in (
            ("classic", "given", runs, classic),
            *((rule, "given", runs, 2) for rule in ("margin", "normalized", "averaged")),
            ("pocket", "given", runs // 64, 2),
            ("classic", "shuffled", runs, 2),
        ):
            name = f"{n:,} x {dim} noisy, {rule}, {order} order"
            _against_the_plain_loop(name, target, count, "clouds", rule, order, n=n, dim=dim, noise=0.1)
    for rule, order, target in (("classic", "given", 3), ("classic", "shuffled", 2), ("pocket", "given", 2)):
        _against_the_plain_loop(f"AND, {rule}, {order} order", target, 8192, "and", rule, order)
    overrides = ["dataset=clouds", "dataset.noise=0.1", "dataset.n=200", "init=uniform", "init.seed=range(65536)"]
    plan = compose(overrides, lambda request: request.plan)

    def on(threads):
        with Runner(plan, Trainer(), threads).working() as runner:
            list(runner.train([range(plan.size)]))

    faster("200 x 2 noisy, 65,536 runs: two threads against one", call(lambda: on(2)), call(lambda: on(1)), 1.7)


def own_data():
    heading("A dataset for each run, on one thread, for each run, against a plain compiled loop")
    jobs = {}
    for n, dim, noise, order, runs, target in (
        (200, 2, 0.1, "given", 1280, 5),
        (200, 20, 0.1, "given", 512, 2),
        (200, 2, 0.1, "shuffled", 1280, 1),
        (200, 20, 0.1, "shuffled", 512, 1),
        (10, 2, 0.1, "given", 8192, 1),
        (100, 2, 0, "given", 2048, 1),
        (100, 20, 0, "given", 512, 1),
        (5000, 2, 0.1, "given", 512, 1),
        (5000, 10, 0.1, "given", 164, 1),
        (300, 100, 0.1, "given", 64, 1),
        (200_000, 2, 0.1, "given", 4, 1),
    ):
        name = f"{n:,} x {dim} {'noisy' if noise else 'separable, about 8 epochs'}, {order} order"
        keys = {"n": n, "dim": dim, "noise": noise}
        jobs[name] = _against_the_plain_loop(name, target, runs, "clouds", order=order, own_data=True, **keys)
    _against_the_plain_loop(
        "200 x 2 noisy, from a teacher, given order", 5, 1280, "teacher", own_data=True, n=200, noise=0.1
    )
    heading("Generating those datasets, against training on them")
    for name, job in list(jobs.items())[:2]:
        within(name.partition(",")[0], call(job.generate, 5) / job.runs, call(job.train, 5) / job.runs, 1)


def own_rule():
    heading("A user's AdaTron on one thread and a shared dataset")
    loop = plain_loop_around(adatron)
    for n, dim, runs in ((200, 2, 1024), (1000, 20, 128)):
        theirs, ours = (Job(runs, "clouds", rule, n=n, dim=dim, noise=0.1) for rule in (adatron, "classic"))
        x, signs = theirs.x[0], np.where(theirs.y[0], 1.0, -1.0)
        name = f"{n:,} x {dim} noisy, for each run, against that rule in a plain compiled loop"
        theirs.against(name, lambda starts, x=x, signs=signs: loop(x, signs, starts, 0.01, 100, 0.1), 4)
        steps = (call(job.train, 5) / (n * job.train().epochs.sum()) for job in (theirs, ours))
        within(
            "the same, for each step, against our classic rule", *steps, 1.3, lambda seconds: f"{seconds * 1e9:.2f} ns"
        )
