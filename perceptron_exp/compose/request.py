"""A command line, composed and checked: everything that a sweep needs, before anything is written."""

import shutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

from hydra._internal.callbacks import Callbacks
from hydra.core.config_loader import ConfigLoader
from hydra.core.override_parser.types import Glob
from hydra.core.plugins import Plugins
from hydra.types import HydraContext, RunMode
from omegaconf import DictConfig, OmegaConf

from perceptron_exp.compose import grammar, sources
from perceptron_exp.compose.variants import is_group, plan_for
from perceptron_exp.datasets.dataset import Dataset
from perceptron_exp.errors import Refusal
from perceptron_exp.presets import flatten
from perceptron_exp.settings import MAX_RUNS, Options, as_override, checked, whole
from perceptron_exp.sweeps.checks import Workload, check
from perceptron_exp.sweeps.plan import Plan

T = TypeVar("T")
MAX_PARTS = 100_000
MAX_TRACED_RUNS = 10_000


@dataclass(frozen=True)
class Request:
    plan: Plan
    options: Options
    workload: Workload
    folder: Path
    config: DictConfig  # Hydra's, for its launchers
    notes: list[str]


def master_config(loader: ConfigLoader, arguments: list[str], config_name: str = "config") -> DictConfig:
    """The config with Hydra's own overrides and each group's first option, but no value override."""
    overrides = {}
    for argument in arguments:
        edit = grammar.parse(argument)
        if edit.key == "hydra.run.dir":
            raise Refusal("hydra.run.dir does not apply, as one run is a sweep too. Use hydra.sweep.dir.")
        if edit.is_for_hydra:
            if edit.swept:
                raise Refusal(f"{edit.key} cannot be swept. Give it one value.")
            as_typed = edit.key == "hydra.sweep.dir" and "${" not in argument
            overrides[edit.element] = edit.with_value(edit.values[0]) if as_typed else argument
        elif edit.key == "experiment" and edit.prefix == "+":
            raise Refusal(f"Drop the +: write experiment={edit.text}.")
        elif is_group(loader, edit) and not isinstance(edit.values, Glob):
            overrides[edit.element] = edit.with_value(edit.values[0])
    return loader.load_configuration(config_name, list(overrides.values()), RunMode.MULTIRUN)


def compose(
    arguments: list[str],
    task: Callable[[Request], T],
    config_dir: str | None = None,
    config_name: str = "config",
    tables: Mapping[str, Dataset] | None = None,
) -> T:
    """What Hydra's multirun does, but with one composition, and with `logspace` and paths let through."""
    with sources.composing():
        loader = sources.loader_for(config_dir)
        master = master_config(loader, arguments, config_name)
        if not master.hydra.sweeper._target_.endswith("PerceptronSweeper"):
            raise Refusal("hydra/sweeper must stay perceptron. It gives the jobs that the basic sweeper would.")
        context = _Context(loader, Callbacks(master), dict(tables or {}))
        sweeper = Plugins.instance().instantiate_sweeper(config=master, hydra_context=context, task_function=task)
        context.callbacks.on_multirun_start(config=master, config_name=config_name)
        result = sweeper.sweep(arguments)
        context.callbacks.on_multirun_end(config=master, config_name=config_name)
        return result


@dataclass
class _Context(HydraContext):
    tables: dict[str, Dataset]  # those that the caller holds in memory, and then those that are read


def request_for(context: Any, master: DictConfig, arguments: list[str], chunk_size: int | None) -> Request:
    loader: ConfigLoader = context.config_loader
    params: Any = master.hydra.sweeper.params
    params = flatten(OmegaConf.to_container(params)) if params else {}  # type: ignore[arg-type]
    listed = [f"{key}={value if isinstance(value, str) else as_override(value)}" for key, value in params.items()]
    # A repeated key keeps its first place and its last value, as in Hydra's basic sweeper.
    edits = {edit.element: edit for edit in map(grammar.parse, listed + arguments)}
    own = [edit for edit in edits.values() if not edit.is_for_hydra]
    plan, options = plan_for(loader, master, own, {grammar.parse(argument).key for argument in arguments})
    plan = replace(plan, tables=context.tables)
    workload = check(plan, context.tables)
    if options.trace and plan.size > MAX_TRACED_RUNS:
        raise Refusal(
            f"trace=true takes up to {MAX_TRACED_RUNS:,} runs. Drop it, and trace one later with: show --run N"
        )
    folder = Path(master.hydra.sweep.dir).expanduser()
    if chunk_size is not None:
        checked("hydra.sweeper.chunk_size", chunk_size, key=whole(-(-plan.size // MAX_PARTS), MAX_RUNS))
        workload = replace(workload, chunk_size=chunk_size)
    _check_disk(folder, workload.disk_bytes * (1 + options.mlflow_enabled))
    return Request(plan, options, workload, folder, master, sources.replaced_files(loader))


def _check_disk(folder: Path, needed: int) -> None:
    free = shutil.disk_usage(next(path for path in (folder.resolve(), *folder.resolve().parents) if path.exists())).free
    if needed > free:
        raise Refusal(
            f"The results would take about {needed / 1e6:,.0f} MB, and the disk has {free / 1e6:,.0f} MB free. "
            "Sweep fewer values, or name another disk with hydra.sweep.dir."
        )
