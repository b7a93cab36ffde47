"""Hydra takes a sweeper only from this namespace. Every Hydra app imports the file, so it loads nothing heavy."""

from dataclasses import dataclass
from typing import Any

from hydra.core.config_store import ConfigStore
from hydra.plugins.sweeper import Sweeper
from hydra.types import HydraContext, TaskFunction
from omegaconf import DictConfig


@dataclass
class PerceptronSweeperConf:
    _target_: str = "hydra_plugins.perceptron_sweeper.PerceptronSweeper"
    params: dict[str, Any] | None = None  # axes, as for Hydra's basic sweeper; the command line wins
    chunk_size: int | None = None  # runs in a stored part; null fits it to the work


ConfigStore.instance().store(group="hydra/sweeper", name="perceptron", node=PerceptronSweeperConf)


class PerceptronSweeper(Sweeper):
    """Calls the task function once, with the whole checked sweep, rather than once for each run."""

    def __init__(self, params: dict[str, Any] | None, chunk_size: int | None) -> None:
        self.chunk_size = chunk_size  # params are read from the config, where interpolations are still unresolved

    def setup(self, *, hydra_context: HydraContext, task_function: TaskFunction, config: DictConfig) -> None:
        self.hydra_context, self.task_function, self.config = hydra_context, task_function, config

    def sweep(self, arguments: list[str]) -> Any:
        from perceptron_exp.compose.request import request_for

        assert self.hydra_context is not None and self.config is not None
        return self.task_function(request_for(self.hydra_context, self.config, arguments, self.chunk_size))
