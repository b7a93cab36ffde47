"""Rebuild the report from the folder alone, with SVG and PDF figures and the summary in Markdown and LaTeX."""

import argparse

from perceptron_exp.cli.invocation import Invocation, add_folder, open_sweep


def run(invocation: Invocation, parser: argparse.ArgumentParser, arguments: list[str]) -> int:
    add_folder(parser)
    parser.add_argument("--diagnose", action="store_true", help="give a reason and theory to every run")
    parser.add_argument("--gif", type=int, metavar="N", help="also animate the line of run N")
    parsed = parser.parse_args(arguments)

    from perceptron_exp import workflow
    from perceptron_exp.report import exports, pictures
    from perceptron_exp.sweeps import runner
    from perceptron_exp.sweeps.run import runs_of
    from perceptron_exp.sweeps.store import locked

    sweep, console = open_sweep(parsed.folder, parsed.trust), invocation.console()
    with locked(sweep.folder):
        sweep.require_whole()
        if parsed.gif is not None:
            console.say(f"Animation: {pictures.write_animation(sweep, *runs_of(sweep, [parsed.gif]))}")
        if parsed.diagnose:
            with console.progress("Diagnosing", sweep.plan.size) as advance:
                runner.diagnose_all(sweep, advance)
        with console.progress("Drawing", None):
            overview = exports.write_summary(sweep)
            workflow.write_files(sweep, overview, paper=True)
        console.answer(sweep, overview)
        console.summary(sweep, overview)
        console.findings(sweep, overview)
        folder = sweep.folder
        console.say("", f"Report:  {folder / 'report.html'}", f"Figures: {folder / 'figures'} (PNG, SVG and PDF)")
        console.say(f"Tables:  {folder / 'summary.md'}, {folder / 'summary.tex'}")
        if parsed.diagnose:
            workflow.update_store(sweep, console, overview)
    return 0
