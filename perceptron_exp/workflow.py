"""A sweep from start to end: train, summarize, draw, log. Each step is safe to repeat, as `resume` does."""

import json
from typing import TYPE_CHECKING, Any

from perceptron_exp.compose import launch
from perceptron_exp.compose.request import Request
from perceptron_exp.errors import command_for, redact
from perceptron_exp.files import write_text
from perceptron_exp.report.console import FEW, Console
from perceptron_exp.sweeps.store import Sweep
from perceptron_exp.tracking.target import Target
from perceptron_exp.tracking.tracker import Tracker, tracking

if TYPE_CHECKING:
    from perceptron_exp.report.summary import Overview

# These say where a sweep ran, not what it found, and would get in the way of repeating it.
_LOCAL = ("hydra.sweep.dir", *launch.KEYS, "mlflow.uri")


def create(request: Request, arguments: list[str]) -> Sweep:
    command = command_for([argument for argument in arguments if not argument.lstrip("+").startswith(_LOCAL)])
    sweep = Sweep.create(request.plan, request.options, command, request.workload, request.folder)
    sweep.options = request.options  # with the password that the folder never holds
    return sweep


def resume_advice(sweep: Sweep, arguments: list[str]) -> str:
    """`resume` takes a launcher only from its own command line, so those of these arguments are repeated."""
    kept = [argument for argument in arguments if argument.lstrip("+").startswith(launch.KEYS)]
    return f"What is done is in {sweep.folder}. Finish with: {command_for(['resume', str(sweep.folder), *kept])}"


def finish(sweep: Sweep, console: Console, launcher: Any = None, log_again: bool = False) -> None:
    """Do whatever is still missing, with the folder locked. `launcher` is Hydra's config, to send chunks through it."""
    state_file, options = sweep.folder / ".done.json", sweep.options
    done = set(json.loads(state_file.read_bytes())) if state_file.exists() and not sweep.missing() else set()
    logs = options.mlflow_enabled and (log_again or "mlflow" not in done)
    if "files" in done and not logs:
        console.say(f"{sweep.folder} is finished already.")
        return
    state_file.unlink(missing_ok=True)
    target = Target.of(options.mlflow_uri, sweep.outputs, options.mlflow_experiment) if logs else None
    with tracking(target) as tracker:
        _train(sweep, console, launcher)
        _report(sweep, console, tracker, draw="files" not in done)
        write_text(state_file, json.dumps(["files"]))
        page = ["report.html"] * options.report_enabled
        console.say("", f"Results: {sweep.folder}", *(f"Report:  {sweep.folder / name}" for name in page))
        if tracker:
            with console.progress("Logging to MLflow", None):
                logged = tracker.finish(sweep)
            write_text(state_file, json.dumps(["files", "mlflow"]))
            console.say(f"MLflow:  {logged} in {tracker.target.shown}", *_how_to_open(tracker.target, sweep))


def _how_to_open(target: Target, sweep: Sweep) -> list[str]:
    if target.uri.startswith("http"):
        return []
    own = [f"mlflow.uri={redact(target.uri)}"] * (sweep.options.mlflow_uri is not None)
    return [f"         Open it with: {command_for(['ui', *own])}"]


def _train(sweep: Sweep, console: Console, launcher: Any) -> None:
    from perceptron_exp.sweeps import runner

    console.say(*dict.fromkeys(entry["about"] for entry in sweep.manifest["data"].values() if entry["about"]))
    left = sum(map(len, sweep.missing()))
    if launcher is not None and not launch.is_local(launcher):
        with console.progress("Waiting for the launcher's jobs", None):
            launch.launch(sweep, launcher)
    few, rows = sweep.plan.size <= FEW, []

    def preview(table: Any) -> None:  # before the solver is imported, which takes longer than the training did
        if few and left == sweep.plan.size:
            rows.extend(table.to_pylist())
            if len(rows) == left:
                console.runs(sweep, rows)

    with console.progress("Training", left) as advance:
        runner.complete(sweep, advance, preview)
    if few and not rows:
        console.runs(sweep, sweep.rows(range(sweep.plan.size)))


def _report(sweep: Sweep, console: Console, tracker: Tracker | None, draw: bool) -> None:
    from perceptron_exp.report import exports

    with console.progress("Summarizing", None):
        overview = exports.write_summary(sweep)
    if tracker:
        tracker.begin(sweep, overview)
    if sweep.plan.size > FEW:
        console.summary(sweep, overview)
    console.findings(sweep, overview)
    if sweep.options.trace and draw:
        console.traces(sweep)
    if draw:
        with console.progress("Drawing", None):
            write_files(sweep, overview)


def write_files(sweep: Sweep, overview: "Overview", paper: bool = False) -> None:
    from perceptron_exp.report import exports

    exports.write_runs(sweep)
    if paper:
        exports.write_paper_tables(sweep, overview)
    if paper or sweep.options.plots_max or sweep.options.report_enabled:
        from perceptron_exp.report import publish

        publish.write_figures_and_page(sweep, overview, paper)
