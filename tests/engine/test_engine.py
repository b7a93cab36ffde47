"""The engine against the oracle, bit for bit."""

import itertools
import platform
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from helpers import BARE, GATE_X, bare, one_run
from hypothesis import given, settings
from hypothesis import strategies as st
from oracle import exactly, train_layer

from perceptron_exp import compiling, streams
from perceptron_exp.datasets.dataset import Dataset
from perceptron_exp.engine import loops as engine_loops
from perceptron_exp.engine import train as training
from perceptron_exp.engine.classify import Model
from perceptron_exp.engine.loops import loops_for
from perceptron_exp.engine.problem import NO_CURVES, Curves, Problem, prepare
from perceptron_exp.engine.record import weight_names
from perceptron_exp.engine.replay import Replay
from perceptron_exp.engine.state import OUTCOMES
from perceptron_exp.engine.train import train
from perceptron_exp.rules.chosen import ChosenRule
from perceptron_exp.schema import Settings


def rule_of(normalize=False, margin=None, keep="last"):
    return ChosenRule(normalize=normalize, keep=keep, parameters={} if margin is None else {"margin": margin})


# Each rule and sort of epoch compiles its own loops, and with a pocket two more. So not all are crossed here.
FAMILY = [
    ("classic", "online", True),
    ("classic", "batch", False),
    ("signed", "online", False),
    ("signed", "batch", True),
    ("signed", "random_mistake", True),
    ("dual", "online", False),
    ("dual", "batch", True),
    ("dual", "random_mistake", True),
    ("hebb", "online", False),
    ("adaline", "online", True),
    ("adaline", "batch", False),
    ("relaxation", "online", False),
    ("relaxation", "random_mistake", False),
    ("multiclass", "online", True),
    ("multiclass", "batch", False),
    ("multiclass", "random_mistake", False),
]
for_each_of_the_family = pytest.mark.parametrize("member", FAMILY, ids=lambda member: "-".join(member[:2]))


@st.composite
def problems(draw, member, runs, datasets=1):
    (kind, epoch, with_pocket), rng = member, np.random.default_rng(draw(st.integers(0, 2**32)))

    def one_of(*options):
        return options[rng.integers(len(options))]

    n, inputs = one_of(1, 2, 3, 4, 5, 7, 17, *[70] * (epoch == "random_mistake")), one_of(1, 2, 2, 3, 5, 13, 16, 21)
    neurons, numbers = one_of(1, 1, 3 if kind == "multiclass" else 2, 3), one_of("whole", "decimal", "decimal", "float")

    def values(*shape):
        if numbers == "float":
            return rng.normal(size=shape)
        return rng.integers(-3, 4, shape) / (1 if numbers == "whole" else rng.choice([1, 10, 10, 100], shape))

    one_hot = neurons == 3
    targets = rng.random((datasets, neurons, n)) < 0.5
    if one_hot:
        targets = rng.integers(0, 3, (datasets, 1, n)) == np.arange(3)[:, None]
    x = values(datasets, n, inputs)
    if kind == "dual" and numbers == "decimal":  # so that its table's sums stay below 2^53
        x = x.round(1) + 0.0
    dataset, parameters = Dataset(x, targets, classes=tuple("abc" if one_hot else "ab")), {}
    if kind == "relaxation" or (member == FAMILY[0] and one_of(False, True)):
        parameters = {"margin": rng.choice([0, 0.1, 0.25], runs)}
    if kind == "dual":
        parameters = {"kernel": one_of("linear", "polynomial", "rbf"), "degree": 2 - (inputs > 5), "gamma": 0.5}
    rule = ChosenRule(
        kind,
        normalize=kind != "dual" and one_of(False, False, False, True),
        keep=one_of("last", "last", "best" if with_pocket else "last", "mean"),
        batch=epoch == "batch",
        tolerance=one_of(None, None, None, 0.0, 0.02, 0.29),
        parameters=parameters,
    )
    # Larger steps would make these two diverge, which has its own tests.
    gain = {"adaline": (x * x).sum(axis=2).max() + 1, "relaxation": 1}.get(kind)
    chosen = Settings(
        alpha=rng.choice([0.01, 0.1, 0.3, 1], runs) / (gain * (n if rule.batch else 1) if gain else 1),
        theta=None,
        learn_theta=one_of(False, True),
        max_epochs=rng.integers(1, 30, runs),
        seed=rng.integers(0, 2**62, runs),
        order=epoch if epoch == "random_mistake" else one_of("given", "given", "shuffled", "shuffled_once"),
        activation=one_of("step", "sign"),
        tie=one_of(0, 1),
        arithmetic=one_of("auto", "auto", "float64"),
        decay=one_of(0.0, 0.0, 0.0, 0.5),
        max_updates=one_of(None, None, rng.integers(1, 40, runs)),
        rule=rule,
    )
    is_plain = not (gain or rule.normalize or chosen.decay or parameters.get("kernel") == "rbf")
    seen = rule.view.shape(dataset.shape)
    exact = numbers != "float" and chosen.arithmetic == "auto" and is_plain
    return dataset, chosen, values(runs, seen.neurons, seen.inputs + 1), exact


def expected(dataset, chosen, starts, exact, run):
    number, rule = exactly if exact else lambda value: value, chosen.rule
    seen, margin = rule.view.seen(dataset), rule.parameters.get("margin")
    return train_layer(
        number(seen.x[run % len(seen.x)].tolist()),
        seen.targets[run % len(seen.x)].tolist(),
        number(starts[run].tolist()),
        number(float(chosen.alpha[run])),
        chosen.max_epochs[run],
        one_hot=seen.one_hot,
        rule=rule.kind,
        learn_theta=chosen.learn_theta,
        tie=chosen.tie,
        sign=chosen.activation == "sign",
        order=chosen.order,
        seed=int(np.broadcast_to(chosen.seed, len(starts))[run]),
        margin=None if margin is None else number(float(margin[run])),
        normalize=rule.normalize,
        keep=rule.keep,
        batch=rule.batch,
        decay=chosen.decay,
        tolerance=None if rule.tolerance is None else number(rule.tolerance),
        max_updates=None if chosen.max_updates is None else chosen.max_updates[run],
    )


def check_against_the_oracle(dataset, chosen, starts, exact, runs):
    problem = Problem(dataset, chosen.rule.view)
    fits, seen = train(problem, chosen, starts, np.arange(len(starts)) % len(dataset.x)), problem.dataset
    assert (fits.exact == exact).all()
    for run in runs:
        got = {name: getattr(fits, name)[run] for name in ("epochs", "updates", "errors")}
        got |= {
            name: [value.hex() for value in getattr(fits, name)[run].ravel().tolist()]
            for name in ("weights", "thresholds")
        }
        assert got | {"outcome": OUTCOMES[fits.outcome[run]]} == expected(dataset, chosen, starts, exact, run)[0]
        model = Model(fits.weights[run], fits.thresholds[run], exact, chosen.tie)
        own = run % len(dataset.x)
        assert model.wrong(seen.x[own], seen.targets[own], seen.one_hot).sum() == fits.errors[run]


def check_a_trace(dataset, chosen, starts, exact, first):
    result, units = expected(dataset, chosen, starts, exact, run=0)
    first, problem = min(first, result["epochs"]), Problem(dataset, chosen.rule.view)
    blocks = list(Replay(problem, chosen, starts, exact, result["epochs"]).steps(first))
    trace = {name: np.concatenate([block[name] for block in blocks]) for name in blocks[0]}
    names = ["epoch", "sample", "net", "error", *weight_names(problem)]
    for neuron, (unit, k) in enumerate((each, place) for each in units for place in range(len(each.layer))):
        own = trace.get("neuron", np.ones(len(trace["epoch"]))) == neuron + 1
        steps = [[epoch, i, nets[k], es[k], *layer[k]] for epoch, i, nets, es, layer in unit.steps if epoch >= first]
        assert np.column_stack([trace[name][own] for name in names]).tolist() == [list(map(float, s)) for s in steps]


@for_each_of_the_family
def test_both_loops_and_the_trace_equal_the_oracle(member, monkeypatch):
    monkeypatch.setattr(training, "_repays_copying", lambda *_: True)
    monkeypatch.setattr(engine_loops, "_FEW_PRODUCTS", -1)  # so that all is compiled
    effort = 4 if member == FAMILY[0] else 1

    @settings(max_examples=80 * effort)
    @given(problems(member, runs=2))
    def one_at_a_time(problem):
        check_against_the_oracle(*problem, runs=range(2))

    @settings(max_examples=40 * effort)
    @given(st.sampled_from([1, 97]).flatmap(lambda datasets: problems(member, runs=150, datasets=datasets)))
    def in_lanes(problem):
        check_against_the_oracle(*problem, runs=range(0, 150, 37))

    @settings(max_examples=30 * effort)
    @given(problems(member, runs=1), st.integers(1, 12))
    def traced(problem, first):
        check_a_trace(*problem, first)

    one_at_a_time()
    in_lanes()
    traced()


@pytest.mark.parametrize("kind", ["classic", "signed", "dual", "hebb", "multiclass"])
def test_the_loop_gives_the_same_as_plain_python(kind, monkeypatch):
    """A small job is run so, until that has taken longer than it is worth."""
    monkeypatch.setattr(compiling, "_PATIENCE", np.inf)
    monkeypatch.setattr(engine_loops, "_LOOPS", {})
    monkeypatch.setattr(engine_loops, "_FEW_PRODUCTS", np.inf)

    @settings(max_examples=60)
    @given(problems((kind, "online", False), runs=1), st.integers(1, 12))
    def check(problem, first):
        check_against_the_oracle(*problem, runs=[0])
        check_a_trace(*problem, first)

    monkeypatch.setattr("perceptron_exp.engine.problem.WIDE", np.inf)  # quick sums are always compiled
    check()
    assert all(each.train_each._machine_code is None for each in engine_loops._LOOPS.values())


@pytest.mark.parametrize("order", ["given", "shuffled", "shuffled_once"])
def test_runs_with_a_dataset_each_go_through_the_lanes(order, monkeypatch):
    singly, loops = [], loops_for(Settings(1.0, 0.0, True, 1), False)

    def train_each(data, runs, mode, todo, *rest):
        singly.extend(todo)
        loops.train_each(data, runs, mode, todo, *rest)

    monkeypatch.setattr(training, "loops_for", lambda *_: loops._replace(train_each=train_each))
    bare(dataset="clouds", dataset_noise=0.1, order=order, seed=range(500), threads=1)
    assert 0 < len(singly) < 100


@pytest.mark.parametrize("rule", ["classic", "margin", "normalized", "pocket", "averaged"])
def test_lanes_threads_and_chunks_are_invisible(rule):
    grid = {"dataset": ["xor", "clouds"], "rule": rule, "order": ["given", "shuffled"], "init": ["zeros", "uniform"]}
    grid |= {"dataset_seed": [0, 1], "max_epochs": 40, "seed": range(70)}
    tables = [
        bare(f"hydra.sweeper.chunk_size={size}", threads=threads, **grid).runs
        for threads, size in ((1, 5000), (3, 333), (2, 7))
    ]
    assert tables[0].equals(tables[1]) and tables[0].equals(tables[2])


def test_a_billion_epochs_of_xor_are_skipped_exactly():
    short, long = (one_run(dataset="xor", max_epochs=epochs) for epochs in (1000, 10**9))
    assert (long["outcome"], long["epochs"], long["weights"]) == ("cycled", 10**9, short["weights"])
    assert long["updates"] == short["updates"] + 4 * (10**9 - 1000)


def test_a_run_that_outgrows_whole_numbers_is_the_float_loop_and_its_neighbours_stay_exact():
    x, y = [[1000.001, 0.3], [-2000.007, 0.1], [5.5, 0.2]], [0, 0, 1]
    runs = bare(dataset="points", dataset_x=x, dataset_y=y, alpha=[0.1, 12345.6789], theta=0, seed=range(40)).runs
    assert runs["exact"].tolist() == [True] * 40 + [False] * 40
    for run, number, alpha in ((39, exactly, 0.1), (79, lambda value: value, 12345.6789)):
        wanted, _ = train_layer(number(x), [y], number([[0.0, 0.0, 0.0]]), number(alpha), 100)
        assert [value.hex() for value in runs["weights"][run].tolist()] == wanted["weights"]


def test_wide_sums_that_nearly_cancel_are_decided_left_to_right():
    x = np.zeros((1, 2, 32))
    x[0, :, 0], x[0, :, 1:31], x[0, :, 31] = 1e16, 1.0, -1e16  # left to right every 1 is lost, and the net is 0
    start = np.append(np.ones(32), 0.0)[None, None]
    fits = train(
        Problem(Dataset(x, np.zeros((1, 1, 2), bool))), Settings(1.0, None, True, 1, tie=0, arithmetic="float64"), start
    )
    assert (fits.updates[0], fits.errors[0]) == (0, 0)


def in_one_form(x, y, starts, alphas, **chosen):
    """A problem like those of `problems`, from given numbers."""
    runs = len(starts)
    chosen = Settings(np.asarray(alphas, float), None, True, np.full(runs, 4), **chosen)
    return (
        Dataset(np.asarray(x, float)[None], np.asarray(y, bool)[None, None]),
        chosen,
        np.asarray(starts, float)[:, None],
    )


@pytest.mark.parametrize("margin", [None, 4096.0])
@pytest.mark.parametrize("seed", range(8))
def test_wide_sums_equal_the_oracle_when_rounding_decides(seed, margin):
    """Two huge inputs cancel, and swallow the small terms between them. Nets lie near 0, or near the margin."""
    rng = np.random.default_rng(seed)
    x = rng.integers(-2, 3, (12, 24)).astype(float)
    x[:, 0], x[:, -1] = 2.0**27, 2.0**27 * np.tile([1, -1], 6)
    starts = np.zeros((8, 25))
    starts[4:, :-1], starts[:, -1] = x[0], -(margin or 0) + rng.integers(-3, 4, 8)
    rule = rule_of(margin=margin and np.full(8, margin))
    problem = in_one_form(x, rng.random(12) < 0.7, starts, np.ones(8), arithmetic="float64", rule=rule)
    check_against_the_oracle(*problem, False, runs=range(8))


def test_scoring_and_small_sums_are_decided_left_to_right_too():
    x = [[1.0, *[1e-17] * 30, -1.0]]  # left to right the net is 0; in any other order, above it
    for y, keep in (([0], "last"), ([0], "mean"), ([1], "best")):
        problem = in_one_form(x, y, [[1.0] * 32 + [0]], [1e-30], tie=0, rule=rule_of(keep=keep))
        check_against_the_oracle(*problem, False, runs=[0])


def largest_sum(unit, x, start, averaged):
    """The largest magnitude that the plain loop meets."""
    w, totals, largest = start, [0] * len(start), 0
    for _, sample, _, _, [after] in unit.steps:
        terms = [weight * value for weight, value in zip(w, [*x[sample - 1], -1])]
        totals = [total + weight * averaged for total, weight in zip(totals, after)]
        steps = [new - old for new, old in zip(after, w)]
        largest, w = max(largest, *map(abs, [*terms, *itertools.accumulate(terms), *after, *steps, *totals])), after
    return largest


@pytest.mark.parametrize("runs", [5, 70], ids=["one at a time", "in lanes"])
@pytest.mark.parametrize("keep", ["last", "mean"])
def test_a_run_is_exact_only_if_no_sum_reaches_two_to_the_53(runs, keep):
    rng, verdicts = np.random.default_rng(0), []
    for _ in range(2000 // runs):
        n, inputs, size = rng.integers(1, 5), rng.integers(1, 3), rng.choice([1, 1, 3, 1000])
        x = rng.integers(-size, size + 1, (n, inputs))
        starts = np.rint(rng.uniform(-1, 1, (runs, inputs + 1)) * 2**53 / size) * (rng.random((runs, inputs + 1)) < 0.5)
        starts = starts // rng.choice([1, 1, 8], (runs, 1)) + 0.0
        alphas = np.ceil(2 ** rng.uniform(47, 53, runs) / size ** rng.integers(1, 3, runs))
        problem = in_one_form(x, rng.random(n) < 0.5, starts, alphas, rule=rule_of(keep=keep))
        fits = train(Problem(problem[0]), *problem[1:])
        for run, exact in enumerate(fits.exact):
            wanted, [unit] = expected(*problem, exact, run)
            assert [value.hex() for value in fits.weights[run, 0].tolist()] == wanted["weights"]
            assert not exact or largest_sum(unit, x.tolist(), exactly(starts[run].tolist()), keep == "mean") < 2**53
        verdicts += fits.exact.tolist()
    assert 0.1 < np.mean(verdicts) < 0.9


@pytest.mark.parametrize("runs", [1, 70])
def test_a_step_that_is_too_large_is_not_exact_though_the_weight_after_it_is_small(runs):
    dataset, chosen, starts = in_one_form([[1]], [1], [[-8e14, 0.1]] * runs, [1.5e15] * runs)  # in tenths, past 2^53
    assert not train(Problem(dataset), replace(chosen, learn_theta=False), starts).exact.any()


@pytest.mark.parametrize(
    ("x", "weights", "alpha"),
    [
        ([[0, 0.5]], [2.0**52 + 1, 0], 1),  # the weight of an input that is always 0 does not fit in tenths
        ([[1e-9, 0]], [-1e-9, 0], 1e-5),  # nets would be in units of 10^-23
        ([[1, 1]], [-1, 0], 2.0**60),  # too large to be read as a decimal, though the run makes no update
    ],
)
def test_numbers_that_do_not_fit_the_units_are_left_as_floats(x, weights, alpha):
    problem = in_one_form(x, [0], [[*weights, 0]], [alpha])
    assert (prepare(Problem(problem[0]), *problem[1:], None, True).exact[0]) == (alpha == 1)
    check_against_the_oracle(*problem, False, runs=[0])


@pytest.mark.skipif((platform.system(), platform.machine()) != ("Linux", "x86_64"), reason="sets the x86 control word")
def test_ties_hold_after_a_library_has_turned_denormals_off():
    code = """if True:
        import ctypes, sys
        from perceptron_exp import Perceptron, sweep
        libm, state = ctypes.CDLL("libm.so.6"), (ctypes.c_uint32 * 8)()
        libm.fegetenv(state)
        state[7] |= 0x8040  # what -ffast-math sets
        libm.fesetenv(state)
        assert sys.float_info.min / 4 == 0
        print(*sweep(*sys.argv[1:]).runs["updates"], *Perceptron(tie=0).fit([[0], [1]], [0, 1]).predict([[0]]))
    """
    grid = ("theta=0", "tie=0,1", "seed=range(70)")
    updates = bare(*grid).runs["updates"].tolist()
    printed = subprocess.check_output([sys.executable, "-c", code, *grid, *BARE], text=True)
    assert updates[0] != updates[-1] and list(map(int, printed.split())) == [*updates, 0]


def test_exact_models_decide_ties_as_by_hand():
    assert Model(np.array([[0.7, 0.1]]), np.array([0.8]), True).outputs(np.array(GATE_X, float)).ravel().tolist() == [
        0,
        0,
        0,
        1,
    ]
    assert not Model(np.array([[0.7, 0.1]]), np.array([0.8]), False).outputs(np.ones((1, 2))).any()
    nearly = Model(np.array([[1.0, -1.0]]), np.array([1e-9]), True)
    assert nearly.nets(np.array([[4e6, 4e6], [4000000.000000001, 4e6]])).ravel().tolist() == [-1e-9, 0]


def test_random_streams_are_pinned_and_well_shaped():
    assert (
        streams.bits(np.zeros(1, np.uint64), np.ones(1, np.uint64)) == 0xE220A8397B1DCDAF
    )  # SplitMix64's first output
    keys = streams.keys(np.arange(5000), streams.Stream.START)
    draws = streams.normal(keys, 40)
    assert np.array_equal(draws[7:8, :9], streams.normal(keys[7:8], 9))
    assert np.quantile(draws, [0.0228, 0.5, 0.8413]) == pytest.approx([-2, 0, 1], abs=0.02)
    assert abs(np.corrcoef(draws[:-1].ravel(), draws[1:].ravel())[0, 1]) < 0.01


@pytest.mark.parametrize("by", ["epochs", "updates"])
@pytest.mark.parametrize("member", [FAMILY[0], FAMILY[3], FAMILY[7], FAMILY[13]], ids=lambda each: "-".join(each[:2]))
def test_a_curves_rows_equal_runs_that_are_stopped_there(member, by, monkeypatch):
    monkeypatch.setattr(training, "_repays_copying", lambda *_: True)
    moments = np.array([1, 2, 3, 7, 20, 21, 90, 1000, 1001, 3000])

    @settings(max_examples=40)
    @given(st.sampled_from([(2, 1), (150, 1), (150, 97)]).flatmap(lambda sizes: problems(member, *sizes)))
    def check(drawn):
        dataset, chosen, starts, _ = drawn
        problem, which = Problem(dataset, chosen.rule.view), np.arange(len(starts)) % len(dataset.x)
        chosen = replace(chosen, max_epochs=chosen.max_epochs * (100 if chosen.order == "given" else 3))
        fits, alone = (train(problem, chosen, starts, which, curves=c) for c in (Curves(by, moments * 1.0), NO_CURVES))
        assert np.array_equal(fits.weights, alone.weights) and np.array_equal(fits.outcome, alone.outcome)
        for place, moment in enumerate(moments):
            limit = getattr(chosen, f"max_{by}")
            limits = {f"max_{by}": moment if limit is None else np.minimum(limit, moment)}
            stopped = train(problem, replace(chosen, **limits), starts, which)
            for name in ("epochs", "updates", "samples", "accuracy"):
                assert np.array_equal(fits.curves[name][:, place], getattr(stopped, name)), (name, moment)

    check()


def test_a_curve_is_exact_for_as_long_as_the_run_stopped_there_would_be():
    grid = {"dataset": ([[1000.001, 0.3], [-2000.007, 0.1], [5.5, 0.2]], [0, 0, 1]), "alpha": 7.7, "rule": "averaged"}
    curves = bare(**grid, max_epochs=10**5, curves_points=12).curves
    runs = bare(**grid, max_epochs=curves["epochs"].tolist()).runs
    assert set(runs["exact"]) == {True, False}
    assert curves[["updates", "accuracy"]].equals(runs[["updates", "accuracy"]])
