"""The verbs. Each imports what it needs when it runs, so that --help and a refusal are quick."""

import argparse
import re
import sys
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from perceptron_exp.cli.words import Words
from perceptron_exp.commands import PROGRAM, command_for
from perceptron_exp.errors import Refusal, counted, suggest

if TYPE_CHECKING:
    from perceptron_exp.cli.main import Invocation
    from perceptron_exp.report.console import Console
    from perceptron_exp.sweeps.store import Sweep


def dispatch(invocation: "Invocation", arguments: list[str]) -> int:
    first = arguments[0] if arguments else ""
    if first in VERBS:
        parser = argparse.ArgumentParser(prog=f"{PROGRAM} {first}", description=VERBS[first].__doc__)
        return VERBS[first](invocation, parser, arguments[1:])
    if first.isalpha():
        raise Refusal(f"{first} is neither a verb nor key=value. {suggest(first, VERBS)}")
    return run(invocation, arguments)


def _console(invocation: "Invocation", out: Any = None) -> "Console":
    from perceptron_exp.report.console import Console

    console = Console(out or sys.stdout)
    invocation.cleanups.append(console.clear_progress)
    return console


def _find(folder: str | None) -> "Sweep":
    from perceptron_exp.sweeps import folders
    from perceptron_exp.tracking.tracker import follow_move

    sweep = folders.find(folder)
    follow_move(sweep.outputs)
    return sweep


def _with_folder(parser: argparse.ArgumentParser) -> argparse.ArgumentParser:
    parser.add_argument("folder", nargs="?", metavar="FOLDER", help="a sweep's folder; by default the latest")
    return parser


def _end_workers() -> None:
    """joblib keeps its processes for minutes, and they would hold our output open."""
    import multiprocessing

    for child in multiprocessing.active_children():
        child.terminate()


def _finish(invocation: "Invocation", sweep: "Sweep", console: "Console", arguments: list[str], config: Any) -> None:
    """With the folder locked."""
    from perceptron_exp import workflow
    from perceptron_exp.compose.launch import call_off

    invocation.advice = workflow.resume_advice(sweep, arguments)
    invocation.cleanups += [lambda: call_off(sweep.folder), _end_workers]
    workflow.finish(sweep, console, config)
    invocation.advice = ""


def run(invocation: "Invocation", arguments: list[str]) -> int:
    from perceptron_exp.compose import flags

    parsed = flags.parser().parse_intermixed_args(arguments)
    if flags.answer(parsed):
        return 0
    from perceptron_exp.compose.request import Request, compose

    def task(request: Request) -> None:
        from perceptron_exp import workflow
        from perceptron_exp.sweeps.store import locked

        console = _console(invocation)
        console.say(*request.replaced_files, *(f"Warning: {line}" for line in request.warnings))
        sweep = workflow.create(request, arguments)
        with locked(sweep.folder):
            _finish(invocation, sweep, console, arguments, request.config)

    config_dir, config_name = parsed.config_dir or parsed.config_path, parsed.config_name or "config"
    compose(parsed.overrides, task, config_dir, config_name, local_conf=not parsed.ignore_conf)
    return 0


def resume(invocation: "Invocation", parser: argparse.ArgumentParser, arguments: list[str]) -> int:
    """Finish a sweep: train the missing runs, write the missing files, and log what MLflow lacks."""
    words = Words.of(parser, arguments)

    from perceptron_exp import workflow
    from perceptron_exp.compose.sources import composing
    from perceptron_exp.sweeps import folders, repair
    from perceptron_exp.sweeps.store import locked

    sweep, console = _find(words.folder), _console(invocation)
    sweep.options = replace(sweep.options, **words.options)
    with composing(), locked(sweep.folder):
        workflow.take_stock(sweep, console, log_again=bool(set(words.options) - {"threads"}))
        _finish(invocation, sweep, console, words.launcher, words.launcher_config())
    if words.folder is None:
        for folder in repair.unfinished(folders.known()[:-1]):
            console.say(f"{folder} is unfinished. Finish it with: {command_for(['resume', folder])}")
    return 0


def repeat(invocation: "Invocation", parser: argparse.ArgumentParser, arguments: list[str]) -> int:
    """Run a sweep again into a new folder, from its folder alone: no YAML or data file is read."""
    named = [word for word in arguments if word.startswith("hydra.sweep.dir=")]
    words = Words.of(parser, [word for word in arguments if word not in named])

    from perceptron_exp import workflow
    from perceptron_exp.compose.sources import composing
    from perceptron_exp.sweeps.store import OUTPUTS, locked

    earlier = _find(words.folder)
    # The folder may be someone else's, and so may the store that it names.
    earlier.options = replace(replace(earlier.options, mlflow_uri=None, threads=None), **words.options)
    with composing():
        config = words.launcher_config()
        sweep = workflow.create_again(earlier, Path(named[-1].partition("=")[2]).expanduser() if named else OUTPUTS)
        with locked(sweep.folder):
            _finish(invocation, sweep, _console(invocation), words.launcher, config)
    return 0


def _epoch_range(text: str) -> tuple[int, int | None]:
    match = re.fullmatch(r"([1-9]\d*)?([:-])?([1-9]\d*)?", text)
    if not match or int(match[1] or 1) > int(match[3] or match[1] or 1):
        raise argparse.ArgumentTypeError("give epochs from 1 as FIRST:LAST, such as 3:5, 10: or 7")
    return int(match[1] or 1), int(match[3] or 0) or None if match[2] else int(match[1] or 1)


def show(invocation: "Invocation", parser: argparse.ArgumentParser, arguments: list[str]) -> int:
    """Print one run step by step, draw it, and give the command that repeats it alone."""
    _with_folder(parser).add_argument("--run", type=int, default=0, metavar="N", help="the run's number; by default 0")
    parser.add_argument("--format", choices=("text", "csv", "md", "tex"), default="text")
    parser.add_argument("--updates", action="store_true", help="only the steps at which the rule fired")
    parser.add_argument(
        "--epochs", type=_epoch_range, default=(1, None), metavar="FIRST:LAST", help="only these epochs"
    )
    parsed = parser.parse_args(arguments)

    from perceptron_exp.report import trace
    from perceptron_exp.sweeps.run import repeat_command, runs_of

    sweep = _find(parsed.folder)
    [chosen] = runs_of(sweep, [parsed.run])
    console = _console(invocation)
    first, last = parsed.epochs
    console.stream(trace.trace_text(chosen, parsed.format, first, last, parsed.updates))
    # A table in any other format is for a file, so the rest goes beside it.
    remarks = console if parsed.format == "text" else _console(invocation, sys.stderr)
    remarks.say("", *trace.verdict_lines(chosen), f"Repeat it: {repeat_command(sweep, chosen)}")

    from perceptron_exp.report import publish

    remarks.say(f"Figure: {publish.write_run(sweep, chosen)}")
    return 0


def report(invocation: "Invocation", parser: argparse.ArgumentParser, arguments: list[str]) -> int:
    """Rebuild the report from the folder alone, with SVG and PDF figures and the summary in Markdown and LaTeX."""
    _with_folder(parser).add_argument("--diagnose", action="store_true", help="give a reason and theory to every run")
    parser.add_argument("--gif", type=int, metavar="N", help="also animate the line of run N")
    parsed = parser.parse_args(arguments)

    from perceptron_exp import workflow
    from perceptron_exp.report import exports, publish
    from perceptron_exp.sweeps import runner
    from perceptron_exp.sweeps.run import runs_of
    from perceptron_exp.sweeps.store import locked

    sweep, console = _find(parsed.folder), _console(invocation)
    with locked(sweep.folder):
        sweep.require_whole()
        if parsed.gif is not None:
            console.say(f"Animation: {publish.write_animation(sweep, *runs_of(sweep, [parsed.gif]))}")
        if parsed.diagnose:
            with console.progress("Diagnosing", sweep.plan.size) as advance:
                runner.diagnose_all(sweep, advance)
        with console.progress("Drawing", None):
            overview = exports.write_summary(sweep)
            workflow.write_files(sweep, overview, paper=True)
    console.findings(sweep, overview)
    folder = sweep.folder
    console.say("", f"Report:  {folder / 'report.html'}", f"Figures: {folder / 'figures'} (PNG, SVG and PDF)")
    console.say(f"Tables:  {folder / 'summary.md'}, {folder / 'summary.tex'}")
    return 0


def verify(invocation: "Invocation", parser: argparse.ArgumentParser, arguments: list[str]) -> int:
    """Rerun a sweep from its folder alone, and compare every stored result and table."""
    parsed = _with_folder(parser).parse_args(arguments)

    from perceptron_exp.report.audit import Audit, audit
    from perceptron_exp.sweeps import verify as checking

    sweep, console = _find(parsed.folder), _console(invocation)
    with console.progress("Verifying", sweep.plan.size) as advance:
        verdict = checking.verify(sweep, advance)
    tables = audit(sweep) if verdict.matches else Audit()
    if verdict.matches and not tables.differences:
        console.say(f"Verified: {counted(sweep.plan.size, 'run')} of {sweep.folder} came out the same, bit for bit.")
        console.say(f"Also checked: {', '.join(['reasons', 'margins and bounds (to 6 figures)', *tables.checked])}.")
        if unchecked := verdict.unchecked + tables.unchecked:
            console.say(f"Not checked: {'; '.join(unchecked)}.")
        return 0
    runs = f"{verdict.differing:,} of {counted(sweep.plan.size, 'run')} came out differently"
    console.say(f"Not verified: {runs if verdict.differing else 'a file has changed'} in {sweep.folder}.")
    console.say(*(f"  {line}" for line in verdict.examples + tables.differences[:5]))
    if tables.differences:
        console.say(
            f"The runs themselves are intact. Write the tables again with: {command_for(['report', sweep.folder])}"
        )
    console.say(f"Data: {'changed in ' + ', '.join(verdict.changed_data) if verdict.changed_data else 'unchanged'}.")
    console.say(f"Versions: {'; '.join(verdict.changed_versions) or 'unchanged'}.")
    return 1


def ui(invocation: "Invocation", parser: argparse.ArgumentParser, arguments: list[str]) -> int:
    """Serve the MLflow UI on 127.0.0.1, and print the link to the table of runs."""
    parser.add_argument(
        "uri", nargs="?", metavar="mlflow.uri=URI", help="by default MLFLOW_TRACKING_URI or outputs/mlflow.db"
    )
    parser.add_argument("--port", type=int, help="by default 5000, or any free port if that is taken")
    parsed = parser.parse_args(arguments)

    from perceptron_exp.sweeps.store import OUTPUTS
    from perceptron_exp.tracking.target import Target
    from perceptron_exp.tracking.ui import Server

    target, console = (Target.of(parsed.uri and parsed.uri.removeprefix("mlflow.uri="), OUTPUTS), _console(invocation))
    if target.uri.startswith("http"):
        console.say(f"That store is a server, with its own UI: {target.shown}")
        return 0
    target.check()
    server = Server(target, parsed.port)
    invocation.cleanups.append(server.stop)
    console.say("Starting MLflow...")
    console.say(f"The runs are at {server.link()}", "Ctrl-C stops the server.")
    server.process.wait()
    raise server.failure()


VERBS = {verb.__name__: verb for verb in (show, report, resume, verify, repeat, ui)}
