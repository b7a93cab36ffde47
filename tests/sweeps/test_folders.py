"""Where a sweep is put, and how `resume` mends what is lost or damaged."""

import shutil
import stat
from pathlib import Path

import numpy as np
import pytest
from helpers import BARE, NO_FIGURES, bare, cli, client_for, logged, paste, posix_only, write

from perceptron_exp import load, sweep
from perceptron_exp.errors import Refusal


@posix_only
def test_an_empty_folder_is_filled_as_it_is():
    private, real = Path("private"), Path("real")
    private.mkdir(mode=0o700)
    (real / "lost+found").mkdir(parents=True)
    Path("link").symlink_to("real")
    Path("dangling").symlink_to("not yet")
    before = private.stat().st_ino
    for name in ("private", "link", "dangling"):
        assert bare(hydra_sweep_dir=name).folder == load().folder == Path(name).resolve()
    assert (private.stat().st_ino, stat.S_IMODE(private.stat().st_mode)) == (before, 0o700)
    assert Path("link").is_symlink() and (real / "manifest.json").exists()


@pytest.mark.parametrize("holds", ["mine/notes.txt", "mine"])
def test_a_folder_that_holds_anything_is_left_alone(holds):
    write(holds, "keep")
    with pytest.raises(Refusal, match="overwrites nothing"):
        bare(hydra_sweep_dir="mine")
    assert [path.read_text("utf-8") for path in Path().rglob("*") if path.is_file()] == ["keep"]


def test_a_working_directory_that_cannot_be_written_to(tmp_path):
    write("shelf/outputs", "")  # root ignores permissions, so a file stands in the way
    assert "Name a folder that can" in cli(status=1, cwd="shelf").stderr
    printed = cli(*NO_FIGURES, f"hydra.sweep.dir={tmp_path / 'mine'}", cwd="shelf").stdout
    assert printed.partition("Open it with:")[2].rstrip('"\n').endswith("/mine")
    assert len(logged(client_for("mine/outputs/mlflow.db"))[1]) == 1
    assert "finished already" in cli("resume", tmp_path / "mine", cwd="shelf").stdout


def test_resume_names_the_sweeps_that_are_unfinished():
    for name in ("outputs/first one", "elsewhere"):
        folder = bare(hydra_sweep_dir=name).folder
        for lost in (".done.json", "runs/part-0000000000.parquet"):
            (folder / lost).unlink()
    bare()
    bare()
    lines = cli("resume").stdout.splitlines()
    assert len(lines) == 3 and "finished already" in lines[0]
    for line in lines[1:]:
        paste(line.partition("with: ")[2])
    assert len(cli("resume").stdout.splitlines()) == 1 and len(load("elsewhere").runs) == 1


def test_a_store_that_has_moved_with_its_project_is_not_made_again():
    Path("before").mkdir()
    cli(*NO_FIGURES, "mlflow.uri=sqlite:///lab.db", cwd="before")
    assert "This sweep is not in" in cli("resume", cwd=Path("before").rename("after")).stdout
    assert not Path("before").exists()


def test_resume_makes_again_whatever_is_gone():
    folder = sweep(alpha=[0.1, 1]).folder
    names = ("report.html", "runs.csv", "summary.csv", "figures/run-1.png", "figures/mistakes.json")
    saved = {name: (folder / name).read_bytes() for name in names}
    for name in names[:2]:
        (folder / name).unlink()
    assert "made again: report.html, runs.csv" in cli("resume").stdout
    shutil.rmtree(folder / "figures")
    cli("resume")
    for name in (".done.json", "summary.csv"):
        write(folder / name, "")
    cli("resume")
    assert saved == {name: (folder / name).read_bytes() for name in names}
    Path("outputs/mlflow.db").unlink()
    assert "logged again" in cli("resume").stdout
    assert [len(runs) for runs in logged(client_for())] == [1, 2]
    assert "finished already" in cli("resume").stdout


@pytest.mark.parametrize("stretch", [slice(4, 6000), slice(9000, 9016)], ids=["headers", "weights alone"])
def test_a_part_with_damaged_pages_is_named_and_made_again(stretch):
    results = bare("hydra.sweeper.chunk_size=1000", init="normal", seed=range(2000))
    whole, part = results.runs, max((results.folder / "runs").iterdir())
    content = bytearray(part.read_bytes())
    content[stretch] = bytes(len(content[stretch]))
    part.write_bytes(content)
    with pytest.raises(Refusal, match=f"{part.name} is damaged"):
        load().runs  # noqa: B018
    assert f"{part.name} is damaged" in paste(cli("verify", status=1).stderr.partition("with: ")[2]).stdout
    assert load().runs.equals(whole)


def test_changed_data_is_never_used_and_is_made_again_from_its_source():
    source = write("t.csv", "a,b,y\n0.5,0,0\n1,1,1\n")
    [data] = (bare(dataset="csv", dataset_path="t.csv").folder / "data").iterdir()
    arrays = dict(np.load(data))
    np.savez(data, **arrays | {"x": arrays["x"] + 1})
    assert f"Data: changed in data/{data.name}" in cli("verify", status=1).stdout
    for verb in ("show", "report", "repeat"):
        assert f"{data.name} is gone or has changed" in cli(verb, status=1).stderr
    assert "made again from t.csv" in cli("resume").stdout
    cli("verify")
    write(data, "")
    write(source, "a,b,y\n0.6,0,0\n1,1,1\n")
    assert "and so has t.csv" in cli("resume", status=1).stderr


def test_a_damaged_cache_of_compiled_code_is_made_again():
    env = {"NUMBA_CACHE_DIR": str(Path("cache").resolve())}
    words = ("dataset=clouds", "dataset.n=5000", *BARE)  # a gate alone is not worth compiling for
    outcome = next(line for line in cli(*words, env=env).stdout.splitlines() if "epoch" in line)
    indexes, objects = (sorted(Path("cache").rglob(pattern)) for pattern in ("*.nbi", "*.nbc"))
    for path in (indexes[0], objects[-1]):
        write(path, "")
    assert outcome in cli(*words, env=env).stdout
    assert all(path.stat().st_size for path in indexes + objects)
