"""Measures each ratio of docs/performance.md side by side, and prints its tables.

python benchmarks/run.py [--sonar sonar.csv] [SECTION ...]
"""

import argparse
import compileall
import os
import tempfile
from contextlib import chdir
from pathlib import Path

import commands
import family
import in_process
import loops
import questions
import release
import stores

import perceptron_exp

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sonar", type=lambda path: Path(path).resolve(), help="the UCI sonar data, without a header")
    # A command starts with the peak memory of this process, so those whose memory counts come first.
    sections = {
        "main_job": commands.main_job,
        "large": commands.large,
        "verbs": questions.verbs,
        "shapes": commands.shapes,
        "interfaces": commands.interfaces,
        "stores": stores.stores,
        "studies": release.studies,
        "diagnosis": release.diagnosis,
        "shared_data": loops.shared_data,
        "own_data": loops.own_data,
        "own_rule": loops.own_rule,
        "family": family.rules,
        "adaline": family.adaline,
        "homework": family.homework,
        "curves": questions.curves,
        "cross_validation": lambda: questions.cross_validation(arguments.sonar),
        "estimator": lambda: in_process.estimator(arguments.sonar),
        "csv": in_process.csv,
    }
    parser.add_argument("sections", nargs="*", help=f"any of {' '.join(sections)}; by default all")
    arguments = parser.parse_args()
    os.environ.update(MLFLOW_DISABLE_TELEMETRY="true", MPLBACKEND="agg")
    os.environ.pop("MLFLOW_TRACKING_URI", None)
    compileall.compile_dir(Path(perceptron_exp.__file__).parent, quiet=1)  # as pip has done for every other package
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        for name in arguments.sections or sections:
            sections[name]()
