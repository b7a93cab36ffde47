"""Our sweeper against Hydra's basic one, and the faults that it must not share."""

import itertools
from pathlib import Path

import pytest
from helpers import BARE, bare, cli, one_run, write
from hydra._internal.core_plugins.basic_sweeper import BasicSweeper
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.types import RunMode
from omegaconf import OmegaConf

from perceptron_exp import presets
from perceptron_exp.compose import sources
from perceptron_exp.compose.request import compose
from perceptron_exp.errors import Refusal
from perceptron_exp.schema import GROUPS, SETTINGS


def planned(*arguments):
    plan = compose(list(arguments), lambda request: request.plan)
    return [plan.values(run) for run in range(plan.size)]


def column(name, *arguments):
    return [values.get(name) for values in planned(*arguments)]


def by_hydra(*arguments):
    with sources.composing():
        loader = sources.loader_for()
        [jobs] = BasicSweeper.split_arguments(OverridesParser.create(loader).parse_overrides(list(arguments)), None)
        for job in jobs:
            config = loader.load_configuration("config", job, RunMode.RUN)
            own = OmegaConf.to_container(
                OmegaConf.masked_copy(config, [key for key in config if key != "hydra"]), resolve=True
            )
            values = presets.flatten(own) | {group: config.hydra.runtime.choices[group] for group in GROUPS}
            if values["theta"] == "auto":
                values["theta"] = 0 if values["dataset.kind"] in ("clouds", "teacher", "points") else 0.5
            values["order"] = values["order"].replace("auto", "given")
            yield {name: SETTINGS[name].checked(name, value) for name, value in values.items() if name in SETTINGS}


@pytest.mark.parametrize(
    "arguments",
    [
        "",
        "alpha=0.01,0.1 dataset=and,xor seed=range(2)",
        "seed=range(7,0,-3) init=uniform,normal dataset=clouds,teacher dataset.n=10",
        "dataset=glob(x*,exclude=xnor) rule=glob(*,exclude=python)",
        "alpha=choice(1,2) theta=null,0.5,[1] max_epochs=int(3.7) tie=sort(1,0)",
        "alpha=tag(a,float(range(1,3))) learn_theta=bool(0,1) order='given','shuffled'",
        "seed=1,2 ++seed=5",
        "seed=1,2 alpha=1,2 seed=3,4",
        "alpha=1,2 theta=${alpha} init=uniform init.high=${theta}",
        "seed=1,2 alpha=0.${seed}5 max_epochs=${seed}0 tie=0,1",
        "alpha=1,2 theta=${oc.select:alpha,7},3",
        "init=given alpha=1,2 init.weights=[${alpha},0],[0,1]",
        "init=uniform seed=4,5 init.low=-2,-1 init.high=${.seed}",
        "rule=pocket,classic +rule.margin=0.1,0.2",
        "rule=margin ~rule.margin",
        "experiment=negnevitsky init=given dataset=and,or",
        "dataset=points dataset.x=[[0],[1]],[[2],[3]] dataset.y=[a,b]",
    ],
)
def test_the_jobs_are_those_of_the_basic_sweeper(arguments):
    assert planned(*arguments.split()) == list(by_hydra(*arguments.split()))


def test_options_that_reach_outside_their_group_are_composed_for_real():
    write("conf/dataset/hard.yaml", "# @package _global_\ndefaults:\n  - /dataset/xor@dataset\nalpha: 0.3\n")
    write("conf/init/warm.yaml", "# @package _global_\ninit: {kind: zeros}\nalpha: 0.7\n")
    arguments = ("dataset=and,hard", "init=zeros,warm")
    assert planned(*arguments) == list(by_hydra(*arguments))
    assert column("alpha", *arguments) == [0.01, 0.7, 0.3, 0.7]


def test_dict_values_merge():
    got = planned("dataset=clouds", "dataset={n:4},{dim:3}")
    assert [(values["dataset.n"], values["dataset.dim"]) for values in got] == [(4, 2), (100, 3)]


@pytest.mark.parametrize(
    "order", list(itertools.permutations(["rule=margin,classic", "rule.margin=1,2,3", "seed=0,1"]))
)
def test_an_option_without_the_key_runs_once_and_keeps_hydras_order(order):
    jobs = [
        dict(job)
        for job in itertools.product(*([(o.split("=")[0], v) for v in o.split("=")[1].split(",")] for o in order))
    ]
    wanted = [
        (j["rule"], int(j["seed"]), float(j["rule.margin"]) if j["rule"] == "margin" else None)
        for j in jobs
        if j["rule"] == "margin" or j["rule.margin"] == "1"
    ]
    assert [(values["rule"], values["seed"], values.get("rule.margin")) for values in planned(*order)] == wanted


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("range(0.1,0.4,0.1)", [0.1, 0.2, 0.3]),
        ("range(0.3,0.05,-0.1)", [0.3, 0.2, 0.1]),
        ("sort(range(10,0,-4))", [2, 6, 10]),
        ("sort(range(0.1,0.75,0.3),reverse=true)", [0.7, 0.4, 0.1]),
        ("logspace(0.001,1,4)", [0.001, 0.01, 0.1, 1]),
        ("logspace(1,10,3)", [1, 3.16228, 10]),
    ],
)
def test_ranges_are_decimal(text, values):
    assert column("alpha", f"alpha={text}") == values


def test_shuffle_is_repeatable_and_job_numbers_resolve():
    order = column("seed", "seed=shuffle(range(9))")
    assert sorted(order) == list(range(9)) != order == column("seed", "seed=shuffle(range(9))")
    assert column("dataset.seed", "alpha=1,2", "tie=0,1", "seed=${hydra:job.num}") == [0, 1, 2, 3]
    assert column("max_epochs", "max_epochs=logspace(1,100,5)") == [1, 3, 10, 32, 100]


def test_a_huge_grid_is_never_listed():
    plan = compose(["alpha=1,2", "seed=range(10000000)", "mlflow.enabled=false"], lambda request: request.plan)
    assert (plan.size, plan.values(plan.size - 1)["seed"]) == (20_000_000, 9_999_999)


def test_the_command_line_wins_over_a_studys_axes():
    assert column("dataset.function", "experiment=gates", "learn_theta=true", "dataset.function=6,8") == [6, 8]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("alpha=abc", "alpha must be a number above 0"),
        ("alpha=0.1,-1", "alpha=-1 is not allowed"),
        ("alpha=nan", "alpha must be"),
        ("alpha=true", "alpha must be"),
        ("alpha=range(0,1,0.1)", "alpha=0.0 is not allowed"),
        ("theta=1e51", "theta must be"),
        ("+alhpa=1", "alhpa is not a setting. Did you mean alpha"),
        ("alhpa=1", "Did you mean alpha"),
        ("+alpha=1", "Drop the"),
        ("~alpha", "alpha has no value"),
        ("init=unifrom", "init=unifrom is not known. Did you mean uniform"),
        ("init=zeros,unifrom", "Did you mean uniform"),
        ("seed=range(5,0)", "empty sweep"),
        ("seed=range(0,2,0.5)", "seed must be a whole number"),
        ("seed=-1", "seed=-1 is not allowed"),
        ("dataset=glob(zz*)", "matches nothing"),
        ("alpha=interval(0,1)", "logspace"),
        ("alpha=logspace(0,1,3)", "two numbers above 0"),
        ("alpha=0.1, 0.2", "cannot be read|no space"),
        ("init=given init.weights=[1,2,3]", "init.weights must be a list of 2 numbers"),
        ("init=given init.weights=[1,2] dataset.inputs=2,3", "init.weights must be a list of 3 numbers"),
        ("init=given", "init.weights needs a value"),
        ("init=uniform init.low=0,1", "init.low=1.0 is above init.high"),
        ("theta=[1,2]", "theta must be one number, or a list of 1"),
        ("dataset=and,or dataset.n=5", "dataset.n does not apply to dataset=and, dataset=or"),
        ("+dataset.n=5", "dataset.n does not apply"),
        ("rule=dual rule.gamma=0.1,1", "rule.gamma does not apply to rule.kernel=linear"),
        ("rule=dual rule.kernel=polynomial rule.degree=20 dataset=wine", "Lower rule.degree"),
        ("rule=relaxation rule.margin=0", "must be above 0"),
        ("dataset=iris dataset.folds=5 dataset.test_fraction=0.2", "Remove dataset.test_fraction"),
        ("dataset=iris dataset.folds=5,10", "must be the same in all runs"),
        ("dataset.folds=5", "at most the 4 samples"),
        ("dataset=iris dataset.fold=1", "Say how many there are"),
        ("dataset.validation_fraction=0.01", "holds out 0 of 4"),
        ("zip=[alpha,theta] alpha=1,2 theta=1,2,3", "alpha has 2, theta has 3"),
        ("zip=[alpha,thet] alpha=1,2 theta=1,2", "Did you mean theta"),
        ("rule=batch curves.points=5 curves.by=samples", "no curves.by=samples"),
        ("mlflow.tags={run:3}", "names that are not ours"),
        ("b=1", "Did you mean bias"),
        ("bias=1 theta=2", "bias stands in place of theta"),
        ("dataset=line dataset.load=2 dataset.n=5", "dataset.load stands in place of dataset.n"),
        ("dataset=line dataset.test_n=5 dataset.test_fraction=0.5", "test rows of its own"),
        ("dataset=iris dataset.test_n=5", "does not apply to dataset=iris"),
        ("dataset=moons dataset.width=30", "over twice dataset.radius"),
        ("dataset=digits dataset.degree=5", "lower dataset.n, dataset.dim or dataset.degree"),
        ("rule=batch order=given,random_mistake", "one sample an epoch, and a batch"),
        ("rule=hebb order=random_mistake", "one sample an epoch, and rule=hebb"),
        ("rule=dual rule.normalize=true", "rule=dual makes none"),
        ("rule=dual dataset=moons dataset.n=100,5001", "up to 5,000 training samples"),
        ("rule=adaline rule.margin=1", "rule.margin does not apply to rule=adaline"),
        ("rule=multiclass dataset=points dataset.x=[1,2] dataset.y=[[0,1],[1,1]]", "has target vectors"),
        ("+lr=0.1,0.2", "lr is not a setting"),
        ("alpha=-1 tie=2", "2 things need mending.\n  alpha=-1 .*\n  tie=2 "),
        ("alpha=1,2 hydra.sweep.dir=a${alpha}", "differs between runs"),
        ("dataset=boolean dataset.function=range(17)", "dataset.function=16 does not fit"),
        ("dataset=points dataset.x=[[0],[1,2]] dataset.y=[0,1]", "dataset.x must hold"),
        ("dataset=points dataset.x=[[0],[1]] dataset.y=[0]", "dataset.y must have"),
        ("dataset.test_fraction=0.01", "holds out 0 of 4"),
        ("lr=0.1", "Did you mean alpha"),
        ("alpha=[0.1,0.2]", "drop the brackets"),
        ("alpha=linspace(0.1,1,3)", "unknown function"),
        ("dataset.positive=[a,b]", "takes one value"),
        ("hydra.run.dir=mine", "Use hydra.sweep.dir"),
        ("experiment=noise dataset=xor dataset.n=5", "dataset.n does not apply"),
        ("threads=1,2", "threads cannot be swept"),
        ("theta=${nothing}", "theta cannot be resolved"),
        ("alpha=${theta} theta=${alpha}", "cannot be resolved"),
        ("seed=1${hydra:job.num}", "only a plain"),
        ("hydra/sweeper=basic", "must stay perceptron"),
        ("seed=range(1000000000000)", "past the limit"),
        ("seed=range(100000) max_epochs=range(1,100000)", "past the limit"),
        ("dataset=clouds dataset.n=10000000000", "dataset.n must be"),
        ("dataset=clouds dataset.n=10000000 dataset.dim=1000", "The limits are"),
        ("dataset=clouds dataset.dim=100000 seed=range(1000000000)", "the disk has"),
        ("trace=true seed=range(20000)", "trace=true takes up to"),
    ],
)
def test_bad_settings_are_refused_before_anything_is_written(arguments, message):
    with pytest.raises(Refusal, match=message) as refusal:
        bare(*arguments.split())
    assert len(str(refusal.value)) < 300
    assert not list(Path().iterdir())


STUDY = "# @package _global_\nalpha: 0.1\ntheta: -.5\nmax_epochs: 010\nlearn_theta: no\n"


@pytest.mark.parametrize(
    "content",
    [
        STUDY,
        "\ufeff" + STUDY,
        "# Mine\n" + STUDY.replace("\n", "\r\n"),
        STUDY.encode("utf-16"),
        f"{STUDY}# café\n".encode("cp1252"),
    ],
)
def test_yaml_works_as_people_save_it(content):
    write("conf/experiment/mine.yaml", content)
    [values] = planned("experiment=mine")
    assert [values[name] for name in ("alpha", "theta", "max_epochs", "learn_theta")] == [0.1, -0.5, 10, False]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a: 1\ndataset:\n\tn: 5\n", "mine.yaml, line 3.*tabs"),
        ("alpha: 1\nalpha: 2\n", "mine.yaml, line 2.*duplicate"),
        ("alpha:1", "mine.yaml, line 1"),
    ],
)
def test_broken_yaml_names_the_file_and_line(content, message):
    write("conf/experiment/mine.yaml", content)
    with pytest.raises(Refusal, match=message):
        planned("experiment=mine")


def test_a_studys_keys_go_with_the_option_that_is_replaced():
    assert column("init", "experiment=negnevitsky", "init=uniform") == ["uniform"]
    assert column("learn_theta", "experiment=gates", "dataset=and") == [True, False]


def test_a_users_option_gives_only_what_differs_and_a_study_must_choose_it_properly():
    write("conf/dataset/few.yaml", "kind: clouds\nn: 8\n")
    assert column("dataset.dim", "dataset=few") == [2]
    write("conf/experiment/mine.yaml", "dataset: xor\n")
    with pytest.raises(Refusal, match="override /dataset"):
        planned("experiment=mine")


def test_a_study_is_global_without_saying_so():
    write("conf/experiment/mine.yaml", "alpha: 0.3\n")
    assert column("alpha", "experiment=mine") == [0.3]


def test_users_add_their_own_options_and_hear_when_one_replaces_ours():
    write("conf/dataset/answers.yaml", "defaults: [points]\nx: [[0], [1]]\ny: [no, yes]\n")
    assert one_run(dataset="answers")["errors"] == 0
    write("elsewhere/dataset/and.yaml", "kind: or\ninputs: 2\ncoding: binary\n")
    printed = cli("-cd", "elsewhere", "mlflow.enabled=false", "learn_theta=false").stdout
    assert f"{Path('elsewhere/dataset/and.yaml')} in place of" in printed and "39 epochs" in printed


def test_a_value_that_is_given_twice_runs_once():
    assert column("alpha", "alpha=1,2,1.0") == [1, 2]
    assert column("dataset", "dataset=and,xor,and", "learn_theta=true,yes") == ["and", "xor"]


def test_a_switch_that_no_chosen_rule_has_is_added_to_them_all():
    assert planned("rule=pocket,classic", "rule.margin=0.1") == planned("rule=pocket,classic", "+rule.margin=0.1")
    assert column("rule.margin", "rule=pocket,margin", "rule.margin=0.3") == [None, 0.3]


def test_a_helper_key_is_read_and_swept_and_a_stray_one_is_traced_to_its_file():
    write("conf/experiment/mine.yaml", "lr: 0.2\nalpha: ${lr}\nsize: {rows: 3}\nmax_epochs: ${size.rows}0\n")
    assert [(v["alpha"], v["max_epochs"]) for v in planned("experiment=mine", "lr=1,2")] == [(1, 30), (2, 30)]
    assert column("alpha", "experiment=mine") == [0.2] and column("alpha", "experiment=mine", "alpha=3") == [3]
    assert bare("experiment=mine", "lr=1,2").summary["alpha"].tolist() == [1, 2]
    assert column("theta", "+start=4", "theta=${start}") == [4]
    with pytest.raises(Refusal, match="lr is not a setting"):
        planned("experiment=mine", "alpha=3", "lr=1")
    write("conf/experiment/slip.yaml", "lr: 0.2\n")
    with pytest.raises(Refusal, match=r"slip.yaml: lr is not a setting. Did you mean alpha"):
        planned("experiment=slip")


def test_lists_under_the_sweepers_params_sweep():
    params = "dataset: [and, xor]\n      alpha: [0.1, 1]\n      init: given\n      init.weights: [1, 2]"
    write("conf/experiment/mine.yaml", f"hydra:\n  sweeper:\n    params:\n      {params}\n")
    assert planned("experiment=mine") == planned("dataset=and,xor", "alpha=0.1,1", "init=given", "init.weights=[1,2]")


@pytest.mark.parametrize(
    ("content", "same_as"),
    [
        ("alpha: 0.3\n", "alpha=0.3"),
        ("dataset:\n  inputs: 3\n", "dataset.inputs=3"),
        ("defaults:\n  - dataset: xor\nalpha: 0.3\n", "dataset=xor alpha=0.3"),
        ("defaults:\n  - override dataset: xor\n  - _self_\n", "dataset=xor"),
        ("alpha: 0.3\ndefaults: [experiment: negnevitsky, _self_]\n", "experiment=negnevitsky alpha=0.3"),
    ],
)
def test_a_users_config_need_only_say_what_differs(content, same_as):
    wanted = planned(*same_as.split())
    write("conf/config.yaml", content)
    assert planned() == wanted


def test_a_study_wins_over_a_users_config_and_a_whole_copy_of_an_old_one_works():
    write("conf/config.yaml", "alpha: 0.3\n")
    assert column("alpha", "experiment=negnevitsky") == [0.1]
    ours = (presets.PACKAGED / "config.yaml").read_text("utf-8")
    write("conf/config.yaml", "".join(line for line in ours.splitlines(True) if "stratify" not in line))
    assert column("dataset.stratify") == [True]


def test_a_yml_file_is_found():
    write("conf/experiment/mine.yml", "alpha: 0.3\n")
    write("conf/config.yml", "tie: 0\n")
    assert [(values["alpha"], values["tie"]) for values in planned("experiment=mine")] == [(0.3, 0)]


def test_no_break_spaces_are_spaces_except_inside_a_name():
    text = "defaults:\n  - override /dataset: points  # mine\ndataset:\n  x: [[0], [1]]\n  y: ['a  b', c d]\n"
    write("conf/experiment/mine.yaml", text.replace(" ", "\xa0").replace("override\xa0", "override "))
    assert column("dataset.y", "experiment=mine") == [["a\xa0\xa0b", "c\xa0d"]]
    write("conf/experiment/mine.yaml", text.replace(" ", "\xa0"))
    assert column("dataset.x", "experiment=mine") == [[[0], [1]]]


@pytest.mark.parametrize(
    ("name", "content", "argument", "message"),
    [
        ("dataset/mine", "x: [[0], [1]]\ny: [0, 1]\n", "dataset=mine", "mine.yaml does not say.*`kind: points`"),
        ("init/mine", "std: 2\n", "init=mine", "mine.yaml does not say.*`kind: normal`"),
        ("dataset/mine", "defaults: points\n", "dataset=mine", "mine.yaml: defaults must be a list"),
        ("dataset/mine", "kind: clouds\nsize: 3\n", "dataset=mine", "mine.yaml: dataset.size is not a setting"),
    ],
)
def test_a_file_that_cannot_work_is_named_with_its_fix(name, content, argument, message):
    write(f"conf/{name}.yaml", content)
    with pytest.raises(Refusal, match=message):
        planned(argument)


@pytest.mark.parametrize(
    ("arguments", "folder"),
    [
        ("alpha=0.3 seed=1,2 hydra.sweep.dir=m/a${alpha}", "m/a0.3"),
        ("dataset=clouds dataset.n=7 hydra.sweep.dir=m/${dataset.n}-${theta}", "m/7-0.0"),
        ("tie=0 dataset=or,xor hydra.sweep.dir=m/${hydra.job.override_dirname}", "m/dataset=or,xor,tie=0"),
        ("dataset=or hydra.sweep.dir=m/${hydra:runtime.choices.dataset}", "m/or"),
        (
            "+label=first mlflow.uri=http://me:secret@host hydra.sweep.dir=${label}/${hydra.job.override_dirname}",
            "first/+label=first",
        ),
    ],
)
def test_the_sweeps_folder_sees_the_overrides(arguments, folder):
    assert compose(arguments.split(), lambda request: request.folder) == Path(folder)


def test_hydras_keys_work_or_say_that_they_do_nothing():
    callback = "class Mine(Callback):\n    def on_job_end(self, **_): pass\n"
    callback += "    def on_multirun_start(self, config, **_): print('alpha is', config.alpha)\n"
    write("mine.py", f"from hydra.experimental.callback import Callback\n{callback}")
    hydra = "hydra:\n  run: {dir: here}\n  job: {chdir: true}\n  callbacks: {mine: {_target_: mine.Mine}}\n"
    write("conf/experiment/mine.yaml", hydra)
    printed = cli("experiment=mine", "alpha=0.3", *BARE).stdout
    for words in (
        "alpha is 0.3",
        "hydra.run.dir does nothing",
        "hydra.job.chdir does nothing",
        "Mine.on_job_end is never",
    ):
        assert words in printed
    assert printed.count("Warning") == 3
    with pytest.warns(UserWarning, match="hydra.job.chdir does nothing"):
        bare("hydra.job.chdir=true")


def test_every_bad_file_is_named_before_any_training():
    write("first.csv", "a,b,y\n1,x,0\n2,3,1\n4,5,1\n")
    write("good.csv", "a,b,y\n1,2,0\n2,3,1\n")
    with pytest.raises(Refusal, match=r"2 things.*\n  first.csv, row 2.*\n.*no file gone.csv"):
        bare("dataset=csv", "dataset.path=first.csv,good.csv,gone.csv", "max_epochs=1,2")
    assert not Path("outputs").exists()
