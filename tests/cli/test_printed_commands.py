"""Values written as overrides read back the same, and printed commands give what they promise."""

import html
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import BARE, bare, cli, client_for, logged, one_run, paste, write
from hypothesis import example, given, settings
from hypothesis import strategies as st
from omegaconf import OmegaConf

from perceptron_exp import load, sweep
from perceptron_exp.commands import PROGRAM, as_override, command_for, unquoted
from perceptron_exp.compose import grammar
from perceptron_exp.compose.resolve import Resolver
from perceptron_exp.schema import KEYS
from perceptron_exp.sweeps.axes import Column

TRAPS = [
    "pm1.0",
    "1.10",
    "null",
    "True",
    "e5",
    "1e5",
    "${x}",
    "\\${x}",
    "it's",
    '"',
    "C:\\d\\",
    "a,b",
    " a ",
    "[a]",
    "é",
]
TEXT = st.one_of(
    st.lists(st.sampled_from([*TRAPS, *"\\'$ {}=:()*.0"]), min_size=1, max_size=3).map("".join),
    st.text(st.characters(exclude_categories=["Cs"]), min_size=1, max_size=6),
).filter(lambda text: text != "???")  # OmegaConf's mark for no value
NUMBER = st.floats(-1e50, 1e50)
VALUES = {
    **dict.fromkeys(("dataset.path", "dataset.target", "dataset.positive", "mlflow.experiment"), TEXT),
    "dataset.features": st.lists(TEXT, min_size=1, max_size=3),
    "dataset.y": st.lists(st.one_of(TEXT, st.integers(), st.booleans(), NUMBER), min_size=1, max_size=3),
    "init.weights": st.lists(st.lists(NUMBER, min_size=1, max_size=2), min_size=1, max_size=2),
    "theta": st.one_of(st.none(), NUMBER),
    "dataset.function": st.integers(0, 2**200),
    "dataset.header": st.one_of(st.none(), st.booleans()),
}


def read_back(argument):
    edit = grammar.parse(argument)
    resolver = Resolver(OmegaConf.create(), ())
    return [resolver.resolved({edit.key: Column([value])}, KEYS)[edit.key].values[0] for value in edit.values]


@settings(max_examples=1500)
@given(
    st.sampled_from(list(VALUES)).flatmap(
        lambda key: st.tuples(st.just(key), st.lists(VALUES[key], min_size=1, max_size=2))
    )
)
@example(("dataset.features", [["pm1.0", "pm2.5"]]))
def test_any_value_reads_back_the_same(case):
    key, values = case
    wanted = [KEYS[key].checked(key, value) for value in values]
    assert read_back(f"{key}={as_override(values[0])}") == wanted[:1]
    if key != "mlflow.experiment":  # which cannot be swept
        assert read_back(f"{key}={','.join(map(as_override, values))}") == wanted


def test_a_name_that_ends_like_a_number_picks_its_own_column():
    write("air.csv", "pm1.0,pm1,y\n1,9,no\n3,1,yes\n")
    by_name, by_number = (one_run(dataset="csv", dataset_path="air.csv", dataset_features=[n]) for n in ("pm1.0", 1))
    assert by_name["weights"] == by_number["weights"] and by_name["dataset.features"] == "[pm1.0]"


WORDS = [
    "a=1,2",
    "seed=range(3)",
    "theta=${alpha}",
    "p='my file.csv'",
    "p='it\\'s'",
    "x=[[0,1]]",
    "a&b|c;d>e",
    "~k",
    "é 1",
]
WORDS += ["50%", "hey!", 'say "x"', "back`tick", "C:\\d\\", "\\\\srv\\a b", "*", "#1", "@a"]
ECHO = "import json, sys; print(json.dumps(sys.argv[1:]))"


@pytest.mark.parametrize("shell", ["the system's", "bash", "pwsh"])
def test_a_shell_hands_over_the_words_that_were_printed(shell):
    write("echo.py", ECHO)
    words = WORDS
    if shell == "pwsh" and os.name != "nt":  # these are quoted for sh here
        words = [word for word in WORDS if not re.search(r"\\\\|\\$", word)]
    command = command_for(words).replace(PROGRAM, "python echo.py")
    if shell == "the system's":
        printed = paste(command).stdout
    elif shutil.which(shell):
        env = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
        printed = subprocess.check_output([shell, "-c", command], env=env)
    else:
        pytest.skip(f"{shell} is not installed")
    assert [unquoted(word) for word in json.loads(printed)] == words


def repeated(folder, run=0):
    """The run that the command printed by `show` gives."""
    command = cli("show", folder, "--run", run, "--epochs", 1).stdout.partition("Repeat it: ")[2].splitlines()[0]
    paste(f"{command} {' '.join(BARE)}")
    return command, load().runs["weights"][0].tolist()


def test_show_repeats_a_run_after_its_table_has_been_edited():
    table = write("my marks.csv", "a,b,y\n0.5,0,no\n1,1,yes\n")
    first = bare(dataset="csv", dataset_path=table, alpha=[1, 2])
    command, weights = repeated(first.folder, 1)
    assert "my marks.csv" in command and weights == first.runs["weights"][1].tolist()
    write(table, "a,b,y\n0.7,0,no\n1,3,yes\n")
    assert repeated(first.folder, 1)[1] == weights


def test_show_repeats_a_run_whatever_the_users_conf_says():
    plain = bare(dataset="or")
    write("conf/config.yaml", "alpha: 0.3\n")
    write("conf/dataset/or.yaml", "kind: nand\n")
    changed = bare(dataset="or")
    for results in (plain, changed):
        assert repeated(results.folder)[1] == results.runs["weights"][0].tolist()


def test_the_reports_command_gives_a_colleague_the_same_sweep():
    write("mine/t.csv", "a,b,y\n0.5,0,no\n1,1,yes\n")
    write("mine/conf/experiment/mine.yaml", "alpha: 0.3\nhydra: {sweeper: {params: {dataset: 'csv,xor'}}}\n")
    for number, arguments in enumerate([("experiment=mine", "dataset.path=t.csv"), ("alpha=1,2", "theta=${alpha}")]):
        cli(*arguments, "plots.max=0", "mlflow.enabled=false", f"hydra.sweep.dir=../sent{number}", cwd="mine")
        page = Path(f"sent{number}/report.html").read_text("utf-8")
        command = html.unescape(re.search('<pre id="command">(.*)</pre>', page)[1])
        assert ("repeat" in command) == (number == 0)
        paste(command, cwd=f"sent{number}")
        [again] = Path(f"sent{number}/outputs").glob("2*")
        assert load(again).runs.equals(load(f"sent{number}").runs)


def test_mlflows_params_paste_back():
    grid = {"rule": ["pocket", "averaged"], "dataset": "xor", "init": "normal", "init_digits": [None, 1], "theta": None}
    runs = sweep("+rule.margin=0.1", "plots.max=0", "report.enabled=false", **grid).runs
    for child, weights in zip(logged(client_for())[1], runs["weights"], strict=True):
        assert one_run(*(f"{key}={value}" for key, value in child.data.params.items()))["weights"] == weights.tolist()
