"""Kills a sweep at seeded random moments, and checks that `resume` always ends where an undisturbed sweep does.

python benchmarks/soak.py [KILLS] [SEED]
"""

import hashlib
import os
import random
import shutil
import signal
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import chdir, closing
from pathlib import Path

import pandas as pd
from timing import OURS

SWEEP = ["dataset=xor,clouds", "dataset.noise=0.1", "seed=range(100)", "max_epochs=3000", "plots.max=1"]
SWEEP += ["hydra.sweeper.chunk_size=10", "hydra.sweep.dir=outputs/it"]
FOLDER = Path("outputs/it")


def everything():
    """The table, the files, and every row of the store but for ids and times."""
    with closing(sqlite3.connect("outputs/mlflow.db")) as store:
        assert store.execute("PRAGMA integrity_check").fetchone() == ("ok",)
        rows = Counter(store.execute("SELECT name, status FROM runs"))
        for table, extra in (("params", ""), ("tags", ""), ("metrics", ", step"), ("latest_metrics", ", step")):
            query = f"SELECT '{table}', name, key, value{extra} FROM {table} JOIN runs USING (run_uuid)"
            rows.update(store.execute(query + " WHERE key NOT IN ('sweep_id', 'mlflow.parentRunId')"))
    # A part's bytes depend on how its runs were batched, so each copy is held to this folder's own file.
    own = {file.name: file.read_bytes() for file in FOLDER.rglob("*.*")}
    for copy in Path("outputs/mlartifacts").rglob("*.*"):
        rows["artifact", copy.name, copy.read_bytes() == own.get(copy.name)] += 1
    contents = {name: (FOLDER / name).read_bytes() for name in ("summary.csv", "runs.csv", "report.html")}
    contents["runs/"] = pd.read_parquet(FOLDER / "runs").to_json(double_precision=15).encode()
    rows.update((name, hashlib.sha256(content).hexdigest()) for name, content in contents.items())
    return rows


def carry_on():
    """A kill that comes before the manifest exists leaves nothing to resume."""
    arguments = ["resume", str(FOLDER)] if (FOLDER / "manifest.json").exists() else SWEEP
    return subprocess.Popen([*OURS, *arguments], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)


def finish():
    began, process = time.perf_counter(), carry_on()
    message = process.communicate()[1]
    assert process.returncode == 0, message
    return time.perf_counter() - began


def restart(empty_store):
    shutil.rmtree("outputs", ignore_errors=True)
    if empty_store:
        Path("outputs").mkdir()
        shutil.copy(empty_store, "outputs/mlflow.db")


def soak(kills, rng):
    finish()
    wanted = everything()
    shutil.copy("outputs/mlflow.db", "empty.db")
    with closing(sqlite3.connect("empty.db")) as store, store:
        for table in ("params", "tags", "metrics", "latest_metrics", "runs"):
            store.execute(f"DELETE FROM {table}")
    lasts = {}
    for store in (None, "empty.db"):
        restart(store)
        lasts[store] = finish()
    landed, sweeps = Counter(), 0
    while landed.total() < kills:
        store = "empty.db" if sweeps % 5 else None  # every fifth sweep must make its store too
        restart(store)
        for _ in range(min(rng.randint(1, 3), kills - landed.total())):  # a resume may be killed in turn
            process, number = carry_on(), rng.choice([signal.SIGKILL, signal.SIGKILL, signal.SIGTERM, signal.SIGINT])
            time.sleep(rng.uniform(0.2, 1) * lasts[store])
            process.send_signal(number)
            message = process.communicate()[1]
            assert process.returncode in (0, -number, 128 + number), message
            if process.returncode == 0:
                break
            landed[number.name] += 1
        finish()
        sweeps += 1
        found = everything()
        assert found == wanted, f"sweep {sweeps} lacks {[*wanted - found][:5]}, and has {[*found - wanted][:5]} instead"
    print(f"{landed.total()} kills ({dict(landed)}) in {sweeps} sweeps: each ended identical.")


if __name__ == "__main__":
    os.environ.pop("MLFLOW_TRACKING_URI", None)
    kills, seed = [*map(int, sys.argv[1:]), *(200, 0)[len(sys.argv) - 1 :]]
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        soak(kills, random.Random(seed))
