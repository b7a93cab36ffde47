"""Real processes, real signals."""

import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from helpers import BARE, NO_FIGURES, arguments_of, bare, cli, client_for, contents, logged, start, wait_for

from perceptron_exp import load, sweep
from perceptron_exp.errors import Refusal

resource = pytest.importorskip("resource", reason="these tests send POSIX signals")
GRID = (
    "dataset=clouds",
    "dataset.noise=0.1",
    "dataset.n=500",
    "max_epochs=4000",
    "seed=range(240)",
    "report.diagnose=20",
)
ENDLESS = ("dataset=random_labels", "dataset.n=1000", "max_epochs=100000000000")


def parts():
    return {path: path.stat().st_mtime_ns for path in Path("outputs/it").glob("runs/part-*")}


@pytest.fixture(scope="module")
def uninterrupted(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("whole"))
        return sweep(*GRID, *NO_FIGURES).runs, contents(logged(client_for())[1])


@pytest.mark.parametrize(("number", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, 143), (signal.SIGKILL, -9)])
def test_resume_finishes_only_what_is_missing(uninterrupted, number, status):
    with start(*GRID, *NO_FIGURES, "hydra.sweep.dir=outputs/it", "hydra.sweeper.chunk_size=10", "threads=1") as process:
        wait_for(parts)
        process.send_signal(number)
        message = process.communicate()[1]
    done = parts()
    assert process.returncode == status and len(done) < 24
    assert number == signal.SIGKILL or arguments_of(message.partition("with: ")[2]) == ["resume", "outputs/it"]
    with pytest.raises(Refusal, match="unfinished"):
        load()
    assert "unfinished" in cli("report", status=1).stderr
    cli("resume")
    assert done.items() <= parts().items()
    [parent], children = logged(client_for())
    assert (
        load().runs.equals(uninterrupted[0])
        and contents(children) == uninterrupted[1]
        and parent.info.status == "FINISHED"
    )


def test_ctrl_c_stops_one_enormous_run_and_nobody_else_may_work_on_it():
    with start(*ENDLESS, *BARE) as process:
        try:
            wait_for(lambda: list(Path("outputs").glob("*/.lock")))
            assert "Another process" in cli("resume", status=1).stderr
            time.sleep(1)
        finally:
            process.send_signal(signal.SIGINT)
        assert process.wait(timeout=5) == 130


@pytest.mark.parametrize(
    "call",
    [
        f"p.sweep(*{ENDLESS + BARE})",
        "p.Perceptron(max_epochs=10**12, order='shuffled').fit([[0], [1], [2]], [0, 1, 0])",
    ],
)
def test_ctrl_c_reaches_a_notebook(call):
    code = (
        f"import perceptron_exp as p\np.Perceptron().fit([[0], [1]], [0, 1])\nprint(flush=True)\ntry: {call}\nexcept"
        " KeyboardInterrupt: print('back')"
    )
    with subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE, text=True) as process:
        try:
            process.stdout.readline()
            time.sleep(3)
            process.send_signal(signal.SIGINT)
            assert process.communicate(timeout=20)[0] == "back\n"
        finally:
            process.kill()


@pytest.mark.parametrize("room", [20_000, 1_500_000])
def test_writes_that_fail_part_way_are_resumed(room):
    """A cap on the size of files fails a write as a full disk does: here first in a part, then in the store."""
    grid = ("init=uniform", "seed=range(900)", *NO_FIGURES)
    whole = sweep(*grid, mlflow_experiment="whole").runs
    done = cli(*grid, status=1, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)))
    assert "resume" in done.stderr and len(done.stderr.splitlines()) == 2
    cli("resume")
    assert load().runs.equals(whole) and contents(logged(client_for())[1]) == contents(logged(client_for(), "whole")[1])


def test_ctrl_c_is_not_held_up_by_a_reader_that_has_stopped():
    bare(dataset="xor", max_epochs=10**6)
    with start("show") as process:
        process.stdout.readline()
        process.send_signal(signal.SIGINT)
        assert process.wait(timeout=10) == 130


def test_a_damaged_part_is_redone_and_an_old_sweep_is_never_overwritten():
    whole = bare(
        "hydra.sweep.dir=outputs/it", "hydra.sweeper.chunk_size=2", seed=range(6), dataset="random_labels"
    ).runs
    sorted(parts())[1].write_bytes(b"PAR1")
    cli("resume")
    with pytest.raises(Refusal, match="overwrites nothing"):
        bare("hydra.sweep.dir=outputs/it")
    assert load().runs.equals(whole)


@pytest.mark.parametrize("launcher", ["joblib", "submitit_local"])
def test_launchers_give_the_same_table(uninterrupted, launcher):
    done = cli(*GRID, *NO_FIGURES, f"hydra/launcher={launcher}")
    assert done.stderr == ""
    assert load().runs.equals(uninterrupted[0]) and contents(logged(client_for())[1]) == uninterrupted[1]


@pytest.mark.parametrize("launcher", ["joblib", "submitit_local"])
def test_ctrl_c_stops_a_launchers_jobs(launcher):
    with start(*ENDLESS, *BARE, "seed=0,1", f"hydra/launcher={launcher}", "hydra.sweep.dir=outputs/it") as process:
        wait_for(lambda: list(Path("outputs/it").glob(".pending/wanted-*")))
        time.sleep(2)
        process.send_signal(signal.SIGINT)
        assert f"resume outputs/it hydra/launcher={launcher}" in process.communicate(timeout=20)[1]
    assert process.returncode == 130 and not list(Path("outputs/it").glob(".pending/wanted-*"))


def test_a_lost_job_is_redone_by_resume(uninterrupted):
    launcher = ("hydra/launcher=submitit_local", "hydra.sweeper.chunk_size=10", "hydra.sweep.dir=outputs/it")
    with start(*GRID, *BARE, *launcher) as process:
        wait_for(lambda: list(Path("outputs/it").glob(".pending/part-*")))
        for token in Path("outputs/it").glob(".pending/wanted-*"):
            token.unlink()  # the jobs give up, as if the scheduler had cancelled them
        message = process.communicate()[1]
    assert process.returncode == 1 and "did not deliver" in message
    cli(*arguments_of(message.partition("with: ")[2]))
    assert load().runs.equals(uninterrupted[0])


def test_a_generic_processor_gives_the_same_bits(tmp_path):
    grid = {
        "dataset_dim": [2, 30],
        "rule": ["classic", "averaged", "pocket"],
        "order": ["given", "shuffled"],
        "init_seed": range(70),
    }
    bare(dataset="clouds", dataset_noise=0.1, init="normal", max_epochs=10, **grid)
    cli(
        "verify",
        env={"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": "", "NUMBA_CACHE_DIR": str(tmp_path / "generic")},
    )
