"""A sweep from start to end: train, summarize, draw, log. Each step is safe to repeat, as `resume` does."""

import os
from contextlib import closing, nullcontext
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from perceptron_exp.commands import as_override, command_for
from perceptron_exp.compose import launch
from perceptron_exp.compose.request import Request
from perceptron_exp.errors import listed
from perceptron_exp.report.console import FEW, Console
from perceptron_exp.schema import CODE_KEYS
from perceptron_exp.settings.options import Options
from perceptron_exp.sweeps import folders, repair
from perceptron_exp.sweeps.checks import Workload
from perceptron_exp.sweeps.plan import Plan
from perceptron_exp.sweeps.repair import Progress
from perceptron_exp.sweeps.store import OUTPUTS, Sweep
from perceptron_exp.tracking.target import Target, default_uri
from perceptron_exp.tracking.tracker import Tracker, has_lost
from perceptron_exp.tracking.wording import lines_about
from perceptron_exp.uris import public, redact

if TYPE_CHECKING:
    from perceptron_exp.analysis.summary import Overview

# These say where a sweep ran, not what it found, and would get in the way of repeating it.
_LOCAL = ("hydra.sweep.dir", *launch.KEYS, "mlflow.uri")


def create(request: Request, arguments: list[str]) -> Sweep:
    kept = [redact(argument) for argument in arguments if not _is_local(argument)]
    origin = folders.Origin(command_for(kept), request.needs, request.decisions)
    return _create(request.plan, request.options, origin, request.workload, request.folder)


def _is_local(argument: str) -> bool:
    return argument.lstrip("+").startswith(_LOCAL) or (argument.lstrip("+").startswith("mlflow=") and "uri" in argument)


def create_again(earlier: Sweep, where: Path) -> Sweep:
    """A new sweep with the plan and the data of an earlier one."""
    manifest = earlier.manifest
    tables = {key: earlier.tables[key] for key in manifest["data"]}
    columns = [column for name in CODE_KEYS for column in earlier.plan.columns.get(name, ())]
    code = {column.values[0]: earlier.code[column.values[0]] for column in columns}
    plan = replace(earlier.plan, tables=tables, code=code)
    origin = folders.Origin(manifest["command"], manifest["command_needs"], manifest["notes"])
    workload = Workload(manifest["steps_per_run"], manifest["chunk_size"], 0, manifest["moments"])
    return _create(plan, earlier.options, origin, workload, where)


def _create(plan: Plan, options: Options, origin: folders.Origin, workload: Workload, where: Path) -> Sweep:
    if options.mlflow_enabled:
        Target.of(options.mlflow_uri, OUTPUTS).check()
    sweep = folders.create(plan, options, origin, workload, where)
    sweep.options = options  # with the password that the folder never holds
    return sweep


def resume_advice(sweep: Sweep, arguments: list[str]) -> str:
    """It repeats what the folder does not hold: a launcher, and whatever was changed about MLflow since it was made."""
    kept = [argument for argument in arguments if argument.lstrip("+").startswith(launch.KEYS)]
    uri = sweep.options.mlflow_uri or os.environ.get("MLFLOW_TRACKING_URI") or None
    for name, value in (asdict(sweep.options) | {"mlflow_uri": uri and public(uri)}).items():
        if name.startswith("mlflow_") and value != sweep.manifest["options"][name]:
            kept.append(f"{name.replace('_', '.', 1)}={as_override(value)}")
    return f"What is done is in {sweep.folder}. Finish with: {sweep.command('resume', *kept)}"


def take_stock(sweep: Sweep, console: Console, log_again: bool) -> None:
    """Find what the folder or its store has lost, so that `finish` does it again."""
    console.say(*repair.restore_copies(sweep), *repair.drop_damaged_parts(sweep))
    before = Progress.of(sweep)
    progress = replace(before)
    if sweep.missing():
        progress.files = None
    elif lost := repair.lost_files(sweep, progress):
        console.say(f"Gone or empty, and so made again: {listed(lost)}.")
        progress.files = None
    if log_again:
        progress.store = None
    elif progress.store is not None:
        uri, experiment = progress.store["mlflow_uri"], progress.store["mlflow_experiment"]
        target = _logged_to(sweep, progress.store)
        if has_lost(target, sweep):
            # A store may only have moved with its folder, and a record of format 1 does not say for sure where it was.
            if progress.store.get("is_guess") or (uri and target.database and not target.database.parent.exists()):
                again = sweep.command("resume", "mlflow.uri=null")
                console.say(f"This sweep is not in {target.shown}. To log it to the usual store: {again}")
            else:
                console.say(f"{target.shown} no longer has this sweep, so it is logged again.")
                sweep.options = replace(
                    sweep.options, mlflow_enabled=True, mlflow_uri=uri, mlflow_experiment=experiment
                )
                progress.store = None
    if progress != before:
        progress.save(sweep)


def _logged_to(sweep: Sweep, store: dict[str, Any]) -> Target:
    return Target.of(store["mlflow_uri"] or default_uri(sweep.outputs), sweep.outputs, store["mlflow_experiment"])


def finish(sweep: Sweep, console: Console, launcher: Any = None) -> None:
    """Do whatever is still missing, with the folder locked. `launcher` is Hydra's config, to send chunks through it."""
    progress, options = Progress.of(sweep), sweep.options
    if progress.is_complete(sweep):
        console.say(f"{sweep.folder} is finished already.")
        return
    logs = options.mlflow_enabled and progress.store is None
    is_moved = options.mlflow_experiment != sweep.manifest["options"]["mlflow_experiment"]
    target = Target.of(options.mlflow_uri, sweep.outputs, options.mlflow_experiment, insists=is_moved)
    with closing(Tracker(target, sweep)) if logs else nullcontext() as tracker:
        _train(sweep, console, launcher)
        progress.finding = _report(sweep, console, tracker, draw=progress.files is None)
        if progress.files is None:
            written = [*sweep.folder.glob("*.csv"), *sweep.folder.glob("*.html"), *sweep.folder.glob("figures/[!.]*")]
            progress.files = sorted(path.relative_to(sweep.folder).as_posix() for path in written)
            progress.save(sweep)
        console.say("", f"Results: {sweep.folder}")
        if options.report_enabled:
            console.say(f"Report:  {sweep.folder / 'report.html'}")
        if tracker:
            _finish_logging(sweep, console, tracker, progress)


def _finish_logging(sweep: Sweep, console: Console, tracker: Tracker, progress: Progress) -> None:
    with console.progress("Logging to MLflow", None):
        logged = tracker.finish(progress.finding or "")
    target = tracker.target
    progress.store = {
        "mlflow_uri": None if target.is_ours else public(target.uri),  # ours moves with the folder
        "mlflow_experiment": logged.experiment,
        "pages": logged.pages,
    }
    progress.save(sweep)
    first, *rest = lines_about(logged, target, sweep)
    console.say(f"MLflow:  {first}", *(f"         {line}" for line in (*tracker.remarks, *rest)))


def update_store(sweep: Sweep, console: Console, overview: "Overview") -> None:
    """Give the store the new diagnosis. The folder may be someone else's, so a store elsewhere is only named."""
    progress = Progress.of(sweep)
    if progress.store is None:
        return
    target = _logged_to(sweep, progress.store)
    if target.uri not in (default_uri(sweep.outputs), Target.of(None, OUTPUTS).uri):
        again = sweep.command("resume", f"mlflow.uri={as_override(public(target.uri))}")
        console.say(f"MLflow:  {target.shown} has the earlier reasons. Update it with: {again}")
    elif not has_lost(target, sweep):
        with closing(Tracker(target, sweep)) as tracker:
            tracker.begin(overview)
            _finish_logging(sweep, console, tracker, progress)


def _train(sweep: Sweep, console: Console, launcher: Any) -> None:
    from perceptron_exp.sweeps import runner

    console.say(*dict.fromkeys(entry["about"] for entry in sweep.manifest["data"].values() if entry["about"]))
    left = sum(map(len, sweep.missing()))
    if launcher is not None and not launch.is_local(launcher):
        with console.progress("Waiting for the launcher's jobs", None):
            launch.launch(sweep, launcher)
    with console.progress("Training", left) as advance:
        runner.complete(sweep, advance)


def _report(sweep: Sweep, console: Console, tracker: Tracker | None, draw: bool) -> str:
    """Returns the sweep's finding."""
    from perceptron_exp.report import exports
    from perceptron_exp.report.answer import answer

    with console.progress("Summarizing", None):
        overview = exports.write_summary(sweep)
    if tracker:
        tracker.begin(overview)
    console.answer(sweep, overview)
    if sweep.plan.size <= FEW:
        console.runs(sweep, sweep.rows(range(sweep.plan.size)))
    else:
        console.summary(sweep, overview)
    console.findings(sweep, overview)
    if sweep.options.trace and draw:
        console.traces(sweep)
    if sweep.options.report_known:
        console.known(sweep)
    if draw:
        with console.progress("Drawing", None):
            write_files(sweep, overview)
    return answer(sweep, overview)[0]


def write_files(sweep: Sweep, overview: "Overview", paper: bool = False) -> None:
    from perceptron_exp.report import exports

    exports.write_runs(sweep)
    if paper:
        exports.write_paper_tables(sweep, overview)
    if paper or sweep.options.plots_max or sweep.options.report_enabled:
        from perceptron_exp.report import publish

        publish.write_figures_and_page(sweep, overview, paper)
