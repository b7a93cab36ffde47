"""Measures each ratio of docs/performance.md side by side, and prints its tables.

python benchmarks/run.py [--sonar sonar.csv] [SECTION ...]
"""

import argparse
import os
import tempfile
from contextlib import chdir
from pathlib import Path

import commands
import in_process

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sonar", type=lambda path: Path(path).resolve(), help="the UCI sonar data, without a header")
    parser.add_argument("sections", nargs="*", help="main_job large shapes interfaces kernel estimator csv, or all")
    arguments = parser.parse_args()
    sections = {
        "main_job": commands.main_job,
        "large": commands.large,
        "shapes": commands.shapes,
        "interfaces": commands.interfaces,
        "kernel": in_process.kernel,
        "estimator": lambda: in_process.estimator(arguments.sonar),
        "csv": in_process.csv,
    }
    os.environ.update(MLFLOW_DISABLE_TELEMETRY="true", MPLBACKEND="agg")
    os.environ.pop("MLFLOW_TRACKING_URI", None)
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        for name in arguments.sections or sections:
            sections[name]()
