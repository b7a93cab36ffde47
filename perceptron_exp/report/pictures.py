"""The picture of one stored run, still or moving."""

import io
from dataclasses import replace
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from perceptron_exp.engine.classify import Model
from perceptron_exp.engine.record import weight_names
from perceptron_exp.engine.replay import MOST_KEPT, History
from perceptron_exp.errors import Refusal
from perceptron_exp.figures import boundary, frame
from perceptron_exp.figures.axes import ShownFigure
from perceptron_exp.figures.scene import Scene
from perceptron_exp.figures.style import encoded, styled
from perceptron_exp.files import write_bytes
from perceptron_exp.formatting import label_of
from perceptron_exp.report import wording
from perceptron_exp.sweeps.run import Run
from perceptron_exp.sweeps.store import Sweep

MOST_HISTORY = 1000
MOST_FRAMES = 60

Frame = tuple[str, np.ndarray]  # when, and the (S, R + 1) weights then


def scene_of(sweep: Sweep, run: Run, history: History | None = None) -> Scene:
    row, problem = run.row, run.replay.problem
    dataset = problem.given if problem.view.weighs_samples else problem.dataset
    scene = Scene(
        dataset,
        run.model,
        title=f"{wording.dataset_title(run.values)}: {wording.outcome_of(row)}",
        converged=row["outcome"] in ("converged", "finished"),
        detail=f"run {row['run']}  {label_of(run.values, sweep.plan.varying)}" if sweep.plan.size > 1 else "",
        speaks_of_bias=run.values["bias"] is not None,
        view=problem.view,
        samples=dataset.x[0, : dataset.train],
    )
    if history is None:
        return scene
    return replace(scene, earlier=history.weights[: -1 : len(history.epochs) // 30 + 1])


def figure_showing(scene: Scene) -> Figure:
    """Call it in the style."""
    boundary.fill(figure := ShownFigure(frame.SIZE), scene)
    return figure


def figure_of(sweep: Sweep, run: Run) -> Figure:
    """Call it in the style."""
    if run.has_diverged:
        raise Refusal(f"Run {run.row['run']} diverged, so it has no boundary to draw.")
    has_earlier_lines = run.replay.problem.dataset.inputs <= 2
    return figure_showing(scene_of(sweep, run, run.replay.history(MOST_HISTORY) if has_earlier_lines else None))


def write_run(sweep: Sweep, run: Run) -> Path:
    path = sweep.folder / "figures" / f"run-{run.row['run']}.png"
    with styled():
        write_bytes(path, encoded(figure_of(sweep, run), "png"))
    return path


def _by_update(run: Run, first: int, last: int, remark: str = "") -> list[Frame]:
    frames = []
    for steps in run.replay.steps(first, last, updates_only=True):
        weights = np.column_stack([steps[name] for name in weight_names(run.replay.problem)])
        for epoch, sample, w in zip(steps["epoch"], steps["sample"], weights):
            frames.append((f"epoch {epoch:,}, sample {sample}{remark}", w[None]))
    return frames


def _by_epoch(run: Run, last: int, most: int) -> list[Frame]:
    history = replace(run.replay, epochs=last).history(most)
    return [(f"epoch {epoch:,}", weights) for epoch, weights in zip(history.epochs, history.weights)]


def frames_of(run: Run) -> list[Frame]:
    """One for each update; for a longer run, for epochs evenly spread.

    A cycle may end every epoch on the same weights, so its own updates are shown.
    """
    replay, start = run.replay, [("the start", run.replay.start[0])]
    if replay.problem.dataset.neurons > 1 or replay.settings.rule.batch:
        return start + _by_epoch(run, replay.epochs, MOST_FRAMES)
    if not run.cycles:
        is_short = run.row["updates"] <= MOST_FRAMES
        return start + (_by_update(run, 1, replay.epochs) if is_short else _by_epoch(run, replay.epochs, MOST_FRAMES))
    first, period, half = run.cycles[0].first_epoch, run.cycles[0].period, MOST_FRAMES // 2
    cycle = _by_update(run, first, first + min(period, half) - 1, ", in the cycle")[:half]
    rounds = max(1, 12 // len(cycle))  # so that a short cycle is seen to repeat
    return start + (_by_epoch(run, first - 1, half) if first > 1 else []) + cycle * rounds


def write_animation(sweep: Sweep, run: Run) -> Path:
    from PIL import Image, ImageOps

    if run.has_diverged:
        raise Refusal(f"Run {run.row['run']} diverged, so --gif has no line to draw.")
    final, size = scene_of(sweep, run), run.replay.start.size
    if (inputs := final.x.shape[1]) > (2 if final.is_curved else 3) or size > MOST_KEPT:
        raise Refusal(
            f"--gif draws a moving line, which needs 1 to 3 inputs, or a curve of 2 with up to {MOST_KEPT:,} weights; "
            f"run {run.row['run']} has {inputs} and {size:,}."
        )
    name, scenes = wording.dataset_title(run.values), []
    for when, w in frames_of(run):
        model = Model(w[:, :-1], w[:, -1], final.model.exact, final.model.tie)
        scenes.append(replace(final, model=model, title=f"{name}: {when}", converged=False))
    with styled():
        files = [encoded(figure_showing(scene), "png", dpi=110) for scene in [*scenes, final]]
    images = [Image.open(io.BytesIO(file)).convert("RGB") for file in files]
    width, height = np.max([image.size for image in images], axis=0).tolist()  # a longer heading makes a higher figure
    first, *rest = (ImageOps.expand(each, (0, height - each.height, width - each.width, 0), "white") for each in images)
    buffer, path = io.BytesIO(), sweep.folder / "figures" / f"run-{run.row['run']}.gif"
    first.save(buffer, "GIF", save_all=True, append_images=rest, duration=[350] * len(scenes) + [2000], loop=0)
    write_bytes(path, buffer.getvalue())
    return path
