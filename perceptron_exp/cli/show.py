"""Print one run step by step, draw it, and give the command that repeats it alone."""

import argparse
import re
import sys

from perceptron_exp.cli.invocation import Invocation, add_folder, open_sweep


def run(invocation: Invocation, parser: argparse.ArgumentParser, arguments: list[str]) -> int:
    add_folder(parser)
    parser.add_argument("--run", type=int, default=0, metavar="N", help="the run's number; by default 0")
    parser.add_argument("--format", choices=("text", "csv", "md", "tex"), default="text")
    parser.add_argument("--updates", action="store_true", help="only the steps at which the rule fired")
    parser.add_argument(
        "--epochs", type=_epoch_range, default=(1, None), metavar="FIRST:LAST", help="only these epochs"
    )
    parsed = parser.parse_args(arguments)

    from perceptron_exp.report import trace, verdict
    from perceptron_exp.sweeps.run import repeat_command, runs_of

    sweep = open_sweep(parsed.folder, parsed.trust)
    [chosen] = runs_of(sweep, [parsed.run])
    console = invocation.console()
    first, last = parsed.epochs
    console.stream(trace.trace_text(chosen, parsed.format, first, last, parsed.updates))
    # A table in any other format is for a file, so the rest goes beside it.
    remarks = console if parsed.format == "text" else invocation.console(sys.stderr)
    remarks.say("", *verdict.verdict_lines(chosen), f"Repeat it: {repeat_command(sweep, chosen)}")

    from perceptron_exp.report import pictures

    if not chosen.has_diverged:
        remarks.say(f"Figure: {pictures.write_run(sweep, chosen)}")
    return 0


def _epoch_range(text: str) -> tuple[int, int | None]:
    match = re.fullmatch(r"([1-9]\d*)?([:-])?([1-9]\d*)?", text)
    if not match or int(match[1] or 1) > int(match[3] or match[1] or 1):
        raise argparse.ArgumentTypeError("give epochs from 1 as FIRST:LAST, such as 3:5, 10: or 7")
    first = int(match[1] or 1)
    if not match[2]:
        return first, first
    return first, int(match[3]) if match[3] else None
