"""Drawing a sweep into its folder: boundaries, charts and the page, and on request vector files."""

import json
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from perceptron_exp.analysis.summary import Overview, evenly_spread
from perceptron_exp.figures.automatic import charts_of
from perceptron_exp.figures.style import encoded, styled
from perceptron_exp.files import write_bytes, write_text
from perceptron_exp.report import explorer, page, pictures
from perceptron_exp.sweeps.run import runs_of
from perceptron_exp.sweeps.store import Sweep

ON_PAGE = 4  # boundaries


def chosen_runs(sweep: Sweep, overview: Overview) -> dict[int, str]:
    """Every run if there is room. Otherwise the typical, the slowest, the first failure, then runs evenly spread."""
    size, most = sweep.plan.size, sweep.options.plots_max
    if size <= min(most, ON_PAGE):
        return dict.fromkeys(range(size), "")
    roles = {
        "a typical run": overview.typical,
        "the slowest run that converged": overview.slowest,
        "the first failure": overview.failure,
    }
    chosen: dict[int, str] = {}
    spread = evenly_spread(size, most).tolist()
    for role, run in [*roles.items(), *(("", run) for run in spread)]:
        if run is not None and len(chosen) < most:
            chosen.setdefault(run, role)
    return chosen


def _save(figure: Figure, folder: Path, name: str, paper: bool) -> None:
    for kind in ("png", "svg", "pdf") if paper else ("png",):
        write_bytes(folder / "figures" / f"{name}.{kind}", encoded(figure, kind))
        figure.set_layout_engine("none")  # the first drawing settles it


def write_figures_and_page(sweep: Sweep, overview: Overview, paper: bool) -> None:
    with_page = paper or sweep.options.report_enabled
    roles = chosen_runs(sweep, overview)
    boundaries, charts, mistakes = [], [], {}
    explored: list[explorer.Drawn] = []
    unexplored: dict[int, str] = {}
    with styled():
        for run in runs_of(sweep, list(roles)):
            number = run.row["run"]
            if run.has_diverged:
                unexplored[number] = "it diverged, and has no line"
                continue
            history = run.replay.history(pictures.MOST_HISTORY)
            mistakes[number] = np.column_stack([history.epochs, history.mistakes]).tolist()
            scene = pictures.scene_of(sweep, run, history)
            figure = pictures.figure_showing(scene)
            _save(figure, sweep.folder, f"run-{number}", paper)
            if with_page and (roles[number] or len(roles) <= ON_PAGE):
                caption = ": ".join(filter(None, [f"Run {number}", roles[number]]))
                boundaries.append(page.Picture(encoded(figure, "svg", for_page=True), scene.title, caption))
            if obstacle := explorer.obstacle_to(run, len(explored)):
                unexplored[number] = obstacle
            else:
                explored.append(explorer.Drawn(run, scene, history))
        for chart in charts_of(sweep, overview) if with_page else ():
            _save(chart.figure, sweep.folder, chart.name, paper)
            charts.append(page.Picture(encoded(chart.figure, "svg", for_page=True), chart.title, ""))
    if roles:
        write_text(sweep.folder / "figures" / "mistakes.json", json.dumps(mistakes))
    if with_page:
        runs = explorer.explorer_data(sweep, explored, unexplored)
        write_text(sweep.folder / "report.html", page.render(sweep, overview, boundaries, charts, runs))
