"""Users' own rules and generators, in a file outside the package or as functions."""

import json
import math
import pickle
import runpy
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from helpers import BARE, GATE_X, NO_FIGURES, bare, cli, client_for, logged, one_run, paste, write
from oracle import train_with
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import GridSearchCV

from perceptron_exp import Perceptron, load, presets
from perceptron_exp.engine import train as training
from perceptron_exp.errors import Refusal

MINE = """\
import math

import numpy as np

DAMPING = 0.5


def adatron(net, target, kappa=0.0):
    if target * net < kappa:
        return target * kappa - net
    return 0.0


def cooling(epoch):
    return math.exp(-DAMPING * (epoch - 1))


def annealed(s, t, size, epoch, step, every=3, cools=True):
    if step % every == 0 or t * s > 1:
        return 0
    return (t - s) / size * (cooling(epoch) if cools else 1.0)


def spirals(rng, n=100, turns=2.0):
    y = np.arange(n) % 2
    t = rng.uniform(0.1, 1, n)
    angle = 2 * np.pi * turns * t + np.pi * y
    return np.column_stack([t * np.cos(angle), t * np.sin(angle)]), y


def thinned(rng, n=30, gap=0):
    x = rng.integers(-9, 10, (n, 2)) / rng.choice([10, 7])
    x = x[abs(x.sum(axis=1)) > gap]
    return x, np.where(x.sum(axis=1) > 0, "up", "down")
"""
RULE = ("rule=python", "rule.code=mine.py:adatron", "rule.kappa=0.1")
SPIRALS = ("dataset=python", "dataset.code=mine.py:spirals")


@pytest.fixture
def mine():
    return runpy.run_path(str(write("mine.py", MINE)))


def as_plain(row):
    return [*row["weights"], *row["thresholds"]], row["epochs"], row["updates"]


def plain_run(*arguments, **options):
    w, theta, epochs, updates = train_with(*arguments, **options)
    return [*w, theta], epochs, updates


@pytest.mark.parametrize("order", ["given", "shuffled"])
@pytest.mark.parametrize("runs", [2, 100], ids=["one at a time", "in lanes"])
@pytest.mark.parametrize("own_data", [True, False])
def test_a_rule_and_a_dataset_from_a_file_give_the_bits_of_plain_python(mine, order, runs, own_data, monkeypatch):
    in_lanes, usual = [], training.lanes.Scratch.of
    monkeypatch.setattr(training.lanes.Scratch, "of", lambda *args: in_lanes.append(True) or usual(*args))
    grid = {"dataset_turns": 0.3, "dataset_n": 12, "max_epochs": 20, "alpha": 0.3, "order": order, "threads": 1}
    grid |= {"rule_kappa": [0.1, 1], "seed": range(runs)} | ({} if own_data else {"dataset_seed": 4})
    table = bare(*SPIRALS, "rule=python", "rule.code=mine.py:adatron,mine.py:annealed", **grid).runs
    assert len(table) == 3 * runs and not table["exact"].any() and bool(in_lanes) == (runs > 2)
    for row in table.to_dict("records")[:: 1 + runs // 10]:
        x, y = mine["spirals"](np.random.default_rng(row["dataset.seed"]), 12, 0.3)

        def rule(net, target, epoch, step, size, row=row):
            if row["rule.code"] == "mine.py:adatron":
                return mine["adatron"](net, target, row["rule.kappa"])
            return mine["annealed"](net, target, size, epoch, step)

        seed = row["seed"] if order == "shuffled" else None
        assert as_plain(row) == plain_run(rule, x.tolist(), y, [0.0] * 3, 0.3, 20, seed=seed)
        assert row["errors"] == ((x @ row["weights"] >= row["thresholds"][0]) != y).sum()


def test_an_edit_changes_the_next_run_and_verify_uses_the_stored_copy(mine):
    arguments = ("rule=python", "rule.code=mine.py:annealed", *SPIRALS, "max_epochs=5", *BARE)
    weights = []
    for old, new in (
        ("", ""),
        ("DAMPING = 0.5", "DAMPING = 0.6"),
        ("(epoch - 1)", "epoch"),
        ("0.1, 1, n", "0.2, 1, n"),
    ):
        write("mine.py", Path("mine.py").read_text().replace(old, new))
        cli(*arguments, f"hydra.sweep.dir=v{len(weights)}")
        weights.append(tuple(load().runs["weights"][0]))
        assert tuple(one_run(*arguments)["weights"]) == weights[-1]  # in a process that has run the earlier ones
    assert len(set(weights)) == 4
    Path("mine.py").unlink()
    assert "Verified" in cli("verify", "v0", "--trust").stdout
    paste(
        cli("show", "v1", "--trust", "--epochs", 1).stdout.partition("Repeat it: ")[2].splitlines()[0]
        + " "
        + " ".join(BARE)
    )
    assert tuple(load().runs["weights"][0]) == weights[1]
    [copy] = Path("v0/code").iterdir()
    assert copy.read_text() == MINE
    write(copy, MINE + "\n")
    assert "changed in code/" in cli("verify", "v0", "--trust", status=1).stdout
    write("mine.py", MINE)
    assert "made again from mine.py" in cli("resume", "v0", "--trust").stdout and copy.read_text() == MINE


@pytest.mark.parametrize("own", [RULE, SPIRALS], ids=["rule", "dataset"])
def test_no_code_of_a_folder_runs_without_trust(own):
    ran = Path("ran").resolve()
    write("mine.py", f"open({str(ran)!r}, 'w').close()\n" + MINE)
    cli(*own, "seed=0,1", "hydra.sweeper.chunk_size=1", "hydra.sweep.dir=theirs", *BARE)
    ran.unlink()
    results = load("theirs")
    assert len(results.runs) == 2 and len(results.summary) == 1
    with pytest.raises(Refusal, match="trust=True"):
        results.trace(0)
    for verb in ("show", "report", "verify", "resume", "repeat"):
        assert "--trust" in cli(verb, "theirs", status=1).stderr
    # Nor does a manifest that hides its code lead to the file that the plan names.
    manifest = shutil.copytree("theirs", Path("sly")) / "manifest.json"
    write(manifest, json.dumps(json.loads(manifest.read_bytes()) | {"code": {}}))
    for verb in ("show", "verify", "repeat"):
        assert "has no copy of mine.py" in cli(verb, "sly", status=1).stderr
    assert not ran.exists()
    assert len(load("theirs", trust=True).trace(0)) and ran.exists()


def test_own_code_goes_through_launchers_resume_repeat_the_report_and_mlflow(mine):
    grid = (*RULE, *SPIRALS, "dataset.turns=0.2,1", "seed=range(4)", "hydra.sweeper.chunk_size=2", "plots.max=1")
    wanted = bare(*grid).runs
    cli(*grid, "hydra/launcher=joblib", "hydra.sweep.dir=it")
    assert load("it").runs.equals(wanted) and "repeat . --trust" in Path("it/report.html").read_text("utf-8")
    [parent], children = logged(client := client_for())
    assert children[7].data.params["rule.kappa"] == "0.1" and children[7].data.metrics["dataset.turns"] == 1
    assert len(client.list_artifacts(parent.info.run_id, "code")) == 1
    Path("mine.py").unlink()
    min(Path("it/runs").iterdir()).unlink()
    paste(
        cli("verify", "it", "--trust", status=1).stderr.partition("Finish it with: ")[2].strip()
        + " hydra/launcher=submitit_local"
    )
    cli("repeat", "it", "--trust", "mlflow.enabled=false", "hydra.sweep.dir=again")
    assert load("it").runs.equals(wanted) and load("again").runs.equals(wanted)


def test_a_trace_shows_the_rules_own_e_from_any_epoch(mine):
    results = bare("rule=python", "rule.code=mine.py:annealed", activation="sign", alpha=0.5, max_epochs=6)
    trace, given = results.trace(0, first=4), []

    def rule(net, target, epoch, step, size):
        given.append(mine["annealed"](net, target, size, epoch, step))
        return given[-1]

    w, theta, *_ = train_with(rule, GATE_X, [0, 0, 0, 1], [0.0, 0.0, 0.5], 0.5, 6)
    assert trace["error"].tolist() == given[12:] and trace[["w1", "w2", "theta"]].iloc[-1].tolist() == [*w, theta]


def test_a_generator_may_vary_its_size_and_its_decimals_with_the_seed(mine):
    grid = ("dataset=python", "dataset.code=mine.py:thinned", "dataset.gap=0,0.5", "dataset.test_fraction=0.2")
    many = bare(*grid, seed=range(60)).runs
    assert 0.2 < many["exact"].mean() < 0.8 and many["separable"].all()
    assert many.equals(bare(*grid, "hydra.sweeper.chunk_size=1", seed=range(60)).runs)


def test_functions_of_a_script_or_a_notebook_are_copied_with_all_that_they_use():
    from sklearn.datasets import make_blobs

    gains = np.array([1.0, 0.5])

    def gain(epoch):
        return gains[int(epoch) % 2] * math.sqrt(2)

    def with_margin(margin):
        def rule(net: float, target: float, epoch, kappa=margin):
            return gain(epoch) * target if target * net <= kappa else 0.0

        return rule

    def blobs(rng, sizes=(10, 10), label="a"):
        return make_blobs(sizes, random_state=int(rng.integers(2**32)))

    results = bare(rule=["classic", with_margin(0.0), with_margin(2.0)], dataset=blobs, max_epochs=8, alpha=0.1)
    x, y = blobs(np.random.default_rng(0))
    for row, margin in zip(results.runs.to_dict("records")[1:], (0.0, 2.0), strict=True):
        rule = with_margin(margin)
        assert as_plain(row) == plain_run(lambda *facts, rule=rule: rule(*facts[:3]), x.tolist(), y, [0.0] * 3, 0.1, 8)
    assert "Verified" in cli("verify", "--trust").stdout


def test_the_estimator_takes_a_function_and_its_parameters(mine, monkeypatch):
    monkeypatch.syspath_prepend(".")
    import mine as module

    monkeypatch.delitem(sys.modules, "mine")
    monkeypatch.setitem(sys.modules, "mine", module)
    x, y = module.spirals(np.random.default_rng(0), 40, 0.1)
    model = Perceptron(rule=module.annealed, rule_every=7, alpha=0.2, max_epochs=3)
    with pytest.warns(ConvergenceWarning):
        whole = clone(model).fit(x, y)
        by_name = Perceptron(rule="python", rule_code="mine.py:annealed", rule_every=7, alpha=0.2, max_epochs=3).fit(
            x, y
        )
        search = GridSearchCV(Perceptron(rule=module.adatron, max_epochs=5), {"rule_kappa": [0, 0.5]}, cv=2).fit(x, y)
        module.DAMPING = 2.0
        changed = clone(model).fit(x, y)
        module.DAMPING = 0.5
    for _ in range(3):
        model = pickle.loads(pickle.dumps(model.partial_fit(x, y)))
    wanted = train_with(
        lambda n, t, e, k, size: module.annealed(n, t, size, e, k, 7), x.tolist(), y, [0.0] * 3, 0.2, 3
    )[0]
    assert whole.coef_[0].tolist() == model.coef_[0].tolist() == by_name.coef_[0].tolist() == wanted
    assert changed.coef_[0].tolist() != wanted and search.best_params_ == {"rule_kappa": 0.5}
    with pytest.raises(Refusal, match="Did you mean rule_kappa"):
        Perceptron(rule=module.adatron, rule_kapa=1).fit(x, y)
    monkeypatch.undo()
    sys.modules.pop("mine", None)


def test_a_new_rule_gets_the_safe_side():
    write("mine.py", "def usual(net, target):\n    return target if (net >= 0) != (target > 0) else 0\n")
    grid = {"dataset": ["and", "xor"], "alpha": 0.25, "max_epochs": 2000, "arithmetic": "auto"}
    ours, theirs = bare(**grid).runs, bare("rule=python", "rule.code=mine.py:usual", **grid).runs
    assert all(ours[name].equals(theirs[name]) for name in ("epochs", "updates", "errors", "margin", "separable"))
    assert (
        theirs["outcome"].tolist() == ["converged", "epoch_limit"]
        and not theirs["exact"].any()
        and theirs["bound"].isna().all()
    )


def test_a_rule_that_stops_on_wrong_weights_is_scored_and_pointed_out(mine):
    printed = cli(*RULE[:2], "theta=0", *BARE).stdout
    assert "This rule can stop so on weights that make errors" in printed and load().runs["errors"][0] == 3


@pytest.mark.parametrize("runs", [1, 70])
def test_a_run_that_diverges_says_so_and_spoils_nothing_else(mine, runs):
    cli(*RULE, "dataset=xor", "alpha=0.1,50,1e50", f"seed=range({runs})", "max_epochs=500", "plots.max=3")
    table = load().runs
    assert table["outcome"].tolist() == ["epoch_limit"] * runs + ["diverged"] * 2 * runs
    assert table["reason"][runs] == "the weights grew without limit: lower alpha" and table["epochs"][runs] < 100
    assert "diverged within" in cli("show", "--trust", "--run", 2 * runs).stdout
    cli("verify", "--trust")
    with pytest.warns(ConvergenceWarning, match="lower alpha"):
        Perceptron(rule=mine["adatron"], rule_kappa=1, alpha=50).fit(GATE_X, [0, 1, 1, 0])


@pytest.mark.parametrize(
    ("group", "source", "message"),
    [
        ("rule", "def f(net, target):\n    return 1 +\n", "mine.py, line 2: invalid syntax"),
        ("rule", "import nothing_such\n", "mine.py, line 1: ModuleNotFoundError"),
        ("rule", "def g(net, target):\n    return 0\n", "mine.py has no function f. Choose from g"),
        ("rule", "def f(net):\n    return 0\n", r"line 1: f must begin with the parameters \(net, target\)"),
        ("rule", "def f(net, target, keep=1):\n    return 0\n", "line 1: the parameter keep has the name of a key"),
        ("rule", "def f(net, target, how='a'):\n    return 0\n", "line 1: the default of how must be a number"),
        ("rule", "def f(net, target, kappa):\n    return 0\n", "rule.kappa needs a value"),
        ("rule", "def f(net, target):\n    e = 0\n    return e + tagret\n", "line 3: the name tagret is not defined"),
        ("rule", "def g(e):\n    return open(e)\n\ndef f(net, target):\n    return g(net)\n", "line 2: f cannot be"),
        ("rule", "def f(net, target):\n    if net > 0:\n        return 1\n", "line 1: .*returns nothing on some path"),
        ("rule", "def f(net, target):\n    return net, target\n", "line 1: f must return one number"),
        ("rule", "import random\n\ndef f(net, target):\n    return random.random()\n", "line 3: f draws random"),
        (
            "rule",
            "def f(net, target, step):\n    e = target\n    return e / (step - 9)\n",
            "line 3: ZeroDivision.*step=9",
        ),
        ("rule", "import math\n\ndef f(net, target):\n    return math.log(target)\n", "line 4: ValueError.*target=-1"),
        ("rule", "def f(net, target, epoch):\n    assert epoch < 3, 'late'\n    return 1\n", "line 2: Assert.*late"),
        ("dataset", "def f(rng, n=4):\n    x = [1] * n\n    return x[n]\n", "line 3: IndexError.*seed=0, n=4"),
        ("dataset", "def f(rng):\n    return rng.random((4, 2))\n", "line 1: it must return x and y"),
        ("dataset", "def f(rng):\n    return [[1], [2]], [0, 1, 1]\n", "line 1: its y must have a label .* 2 rows"),
        ("dataset", "def f(rng):\n    return [1, float('nan')], [0, 1]\n", "line 1: its x contains NaN"),
        ("dataset", "import numpy\n\ndef f(rng):\n    return numpy.random.rand(2), [0, 1]\n", "line 3: f gives other"),
        ("dataset", "from perceptron_exp import sweep\nsweep('dataset=python', 'dataset.code=mine.py:f')\n", "itself"),
    ],
    ids=lambda value: value[-24:],
)
def test_a_fault_in_the_code_is_named_with_its_file_and_line(group, source, message):
    write("mine.py", source)
    with pytest.raises(Refusal, match=message):
        bare(f"{group}=python", f"{group}.code=mine.py:f", seed=range(70))


def test_a_fault_in_a_copied_function_is_named_where_it_was_written():
    def broken(rng):
        x = rng.random(3)
        return x[3]

    with pytest.raises(Refusal, match=f"test_own_code.py, line {broken.__code__.co_firstlineno + 2}: IndexError"):
        bare(dataset=broken)
    with pytest.raises(Refusal, match="plain `def`"):
        bare(rule=lambda net, target: 0)


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ("rule=python", "rule.code needs a value"),
        ("rule=python rule.code=mine.py", "must name a file and a function"),
        ("rule=python rule.code=nine.py:adatron", "there is no file nine.py"),
        ("rule.code=mine.py:adatron", "rule.code does not apply to rule=classic. It belongs to rule=python"),
        ("rule=python rule.code=mine.py:adatron rule.kapa=1", "Did you mean rule.kappa"),
        ("rule=python rule.code=mine.py:adatron rule.kappa=0,big", "rule.kappa must be a number"),
        ("rule=python rule.code=mine.py:adatron rule.margin=1", "rule.margin does not apply to mine.py:adatron"),
        ("dataset=python dataset.code=mine.py:spirals dataset.dim=3", "dataset.dim does not apply to mine.py:spirals"),
    ],
)
def test_the_parameters_are_checked_like_our_keys(mine, overrides, message):
    with pytest.raises(Refusal, match=message):
        bare(*overrides.split())


def test_a_rule_and_a_generator_in_one_file_need_no_other(mine):
    both = ("rule=python", "rule.code=mine.py:adatron", "dataset=python", "dataset.code=mine.py:spirals")
    assert bare(*both)._sweep.manifest["notes"] == []


def test_a_glob_leaves_out_the_options_that_lack_a_value(mine):
    options = presets.packaged_options("rule")
    assert bare("rule=glob(*)").runs["rule"].tolist() == [option for option in options if option != "python"]
    assert bare("rule=glob(*)", "rule.code=mine.py:adatron").runs["rule"].tolist() == options
    assert "given" not in bare("init=glob(*)").runs["init"].tolist()


def test_an_option_in_yaml_may_name_a_function_and_combines_with_the_pocket(mine):
    write("conf/rule/ada.yaml", "kind: python\ncode: mine.py:adatron\nkappa: 0.3\n")
    runs = bare(*SPIRALS, "rule=ada", "rule.keep=last,best", "alpha=0.5", "seed=range(40)", *NO_FIGURES).runs
    last, best = runs["errors"].to_numpy().reshape(2, -1)
    assert (runs["rule.kappa"] == 0.3).all() and (best <= last).all() and (best < last).any()
    assert "kappa: 2" in cli("--cfg", "job", *RULE[:2], "rule.kappa=2").stdout
