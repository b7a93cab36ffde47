"""Hydra's own keys and callbacks: they see the overrides as under stock Hydra, or say that they do nothing."""

import copy
from pathlib import Path
from typing import Any

from hydra._internal.callbacks import Callbacks
from hydra.experimental.callback import Callback
from omegaconf import MISSING, DictConfig, OmegaConf
from omegaconf.errors import InterpolationToMissingValueError

from perceptron_exp.commands import without_interpolation
from perceptron_exp.compose.grammar import Edit
from perceptron_exp.compose.resolve import without_hydra_resolver
from perceptron_exp.errors import Refusal
from perceptron_exp.sweeps.plan import Plan

# Keys that concern a job's own process and folder, with their defaults. Runs are trained in batches, and have neither.
_IDLE = {
    "run.dir": "outputs/${now:%Y-%m-%d}/${now:%H-%M-%S}",
    "sweep.subdir": "${hydra.job.num}",
    "output_subdir": None,
    "job.chdir": False,
}
_IDLE_CALLBACKS = ("on_run_start", "on_run_end", "on_job_start", "on_job_end")


def as_written(config: DictConfig, key: str) -> Any:
    """The value of a key under `hydra`, with its interpolations left as they are."""
    parent, _, last = f"hydra.{key}".rpartition(".")
    node: Any = OmegaConf.masked_copy(OmegaConf.select(config, parent), last)
    return OmegaConf.to_container(node)[last]  # type: ignore[index, call-overload]


def with_overrides(master: DictConfig, edits: list[Edit], groups: set[str], plan: Plan) -> DictConfig:
    """The config that the whole sweep shares. A swept key has no one value, so it is missing there."""
    config = copy.deepcopy(master)
    OmegaConf.set_struct(config, False)
    for edit in edits:
        if edit.swept and edit.key in groups:
            config.hydra.runtime.choices[edit.key] = config[edit.key] = MISSING
    for edit in edits:
        if edit.key not in groups and edit.prefix != "~" and not OmegaConf.is_missing(config, edit.key.split(".")[0]):
            OmegaConf.update(config, edit.key, MISSING if edit.swept else edit.values[0], force_add=True)
    for name in ("theta", "order"):  # in place of auto
        config[name] = MISSING if name in plan.varying else plan.columns[name][0].values[0]
    naming = config.hydra.job.config.override_dirname
    named = [edit for edit in edits if edit.key not in (*naming.exclude_keys, "mlflow.uri", "mlflow")]
    lines = sorted(f"{edit.element}={edit.text}" for edit in named)
    config.hydra.job.override_dirname = without_interpolation(naming.item_sep.join(lines).replace("=", naming.kv_sep))
    return config


def sweep_folder(config: DictConfig) -> Path:
    config.hydra.sweep.dir = without_hydra_resolver(as_written(config, "sweep.dir"))
    try:
        return Path(config.hydra.sweep.dir).expanduser()
    except InterpolationToMissingValueError:
        raise Refusal(
            f"hydra.sweep.dir={as_written(config, 'sweep.dir')} reads a key that differs between runs, and a sweep "
            "has one folder. Use ${hydra.job.override_dirname}, or a key with one value."
        ) from None


def idle(config: DictConfig, callbacks: Callbacks) -> list[str]:
    """A line for each thing that the user has set, and that has no effect here."""
    lines = [
        f"hydra.{key} does nothing: runs have no process or folder of their own. hydra.sweep.dir names the sweep's."
        for key, default in _IDLE.items()
        if as_written(config, key) != default
    ]
    for callback in callbacks.callbacks:
        kind = type(callback)
        for hook in _IDLE_CALLBACKS:
            if getattr(kind, hook, None) not in (None, getattr(Callback, hook)):
                lines.append(
                    f"{kind.__name__}.{hook} is never called: runs are not Hydra jobs. "
                    "on_multirun_start and on_multirun_end are."
                )
    return lines
