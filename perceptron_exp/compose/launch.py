"""Sending chunks through Hydra's launchers. Jobs train and diagnose; the process that started them does the rest."""

import copy
import logging
import math
import threading
import time
import uuid
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hydra._internal.callbacks import Callbacks
from hydra.core.plugins import Plugins
from hydra.types import HydraContext
from omegaconf import DictConfig, OmegaConf, open_dict

from perceptron_exp.commands import without_interpolation
from perceptron_exp.errors import Refusal
from perceptron_exp.sweeps.store import Sweep

KEYS = ("hydra/launcher", "hydra.launcher.")  # how the overrides for a launcher begin
_JOB_STEPS = 10**11  # about half a minute at worst, against seconds to start a job
_MOST_JOBS = 256


def is_local(config: DictConfig) -> bool:
    return config.hydra.launcher._target_.endswith("BasicLauncher")


def cancel_jobs(folder: Path) -> None:
    """Tell this sweep's jobs to stop, on whatever machine they run."""
    for token in (folder / ".pending").glob("wanted-*"):
        token.unlink(missing_ok=True)


@dataclass(frozen=True)
class _Job:
    folder: Path
    token: Path
    shares: list[list[range]]
    threads: int | None

    def __call__(self, config: DictConfig) -> None:
        if not self.token.exists():
            return
        from perceptron_exp.sweeps.runner import Runner

        sweep = Sweep(self.folder, trust=True)  # the process that sent this job was trusted with it
        # A job that the scheduler starts again finds some of its work done.
        chunks = [chunk for chunk in self.shares[config.share] if not sweep.is_pending(chunk)]
        with Runner.of(sweep, self.threads).working() as runner:
            threading.Thread(target=self._watch, args=(runner.trainer.stop,), daemon=True).start()
            for chunk, table in runner.train(chunks):
                sweep.write(table, sweep.pending(chunk))

    def _watch(self, stop: Any) -> None:
        while not stop[0] and self.token.exists():
            time.sleep(0.2)
        stop[0] = True


@dataclass(frozen=True)
class _Composed:
    """Stands in for the config loader: the plan is in the folder, so a job has nothing to compose."""

    def load_sweep_config(self, master: DictConfig, overrides: list[str]) -> DictConfig:
        config = copy.deepcopy(master)
        with open_dict(config):
            config.share = int(overrides[0].partition("=")[2])
        return config


def launch(sweep: Sweep, config: DictConfig) -> None:
    """Have every missing chunk trained and left pending."""
    from perceptron_exp.sweeps.runner import usable_cores

    def undelivered() -> list[range]:
        return [chunk for chunk in sweep.missing() if not sweep.is_pending(chunk)]

    if not (chunks := undelivered()):
        return
    settings, cores = config.hydra.launcher, usable_cores()
    if "n_jobs" in settings:  # joblib shares out this machine
        workers = settings.n_jobs if settings.n_jobs > 0 else max(1, cores + 1 + settings.n_jobs)
        jobs, threads = 4 * workers, max(1, cores // min(workers, len(chunks)))
    else:
        threads = settings.get("cpus_per_task") or 1
        worth = math.ceil(sweep.manifest["steps_per_run"] * sum(map(len, chunks)) / (_JOB_STEPS * threads))
        # submitit_local starts every job at once.
        jobs = max(1, cores // threads) if settings._target_.endswith("LocalLauncher") else min(worth, _MOST_JOBS)
    jobs = min(jobs, len(chunks))
    folder = sweep.folder.resolve()
    token = folder / ".pending" / f"wanted-{uuid.uuid4().hex}"
    token.parent.mkdir(exist_ok=True)
    cancel_jobs(folder)
    token.touch()
    job = _Job(
        folder, token, [chunks[first::jobs] for first in range(jobs)], min(threads, sweep.options.threads or threads)
    )
    failure = _start(job, config)
    if left := sum(map(len, undelivered())):
        raise Refusal(f"The launcher's jobs did not deliver {left:,} of {sweep.plan.size:,} runs. {failure}".strip())
    cancel_jobs(folder)


def _only_errors(record: logging.LogRecord) -> bool:
    return record.levelno >= logging.ERROR


def _start(job: _Job, config: DictConfig) -> str:
    """Returns why jobs failed, if any did."""
    # Launchers write this config to disk, so it keeps nothing of the user's, such as a password.
    master = OmegaConf.masked_copy(config, ["hydra"])
    master.hydra.sweeper.params, master.hydra.job.override_dirname, master.hydra.callbacks = None, "", {}
    master.hydra.sweep.dir, master.hydra.sweep.subdir = without_interpolation(str(job.folder)), "."
    master.hydra.job.chdir = False
    context = HydraContext(_Composed(), Callbacks())  # type: ignore[arg-type]
    launcher = Plugins.instance().instantiate_launcher(hydra_context=context, task_function=job, config=master)
    logging.getLogger("submitit").addFilter(_only_errors)  # it sets its own level when it is imported
    try:
        results = launcher.launch([[f"share={share}"] for share in range(len(job.shares))], initial_job_idx=0)
        errors = [result._return_value for result in results if isinstance(result._return_value, Exception)]
    except Exception as error:  # each launcher has its own kinds
        errors = [error]
    for failure in errors:
        if text := str(failure).strip():
            return f"{type(failure).__name__}: {text.splitlines()[0][:300]}"
    return ""
