"""report.html: one file that needs no network, and that reads without JavaScript."""

import base64
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jinja2

from perceptron_exp.analysis.summary import Overview
from perceptron_exp.commands import PROGRAM, as_override
from perceptron_exp.formatting import clipped
from perceptron_exp.report import tables, wording
from perceptron_exp.report.answer import answer
from perceptron_exp.report.known import known_cells
from perceptron_exp.report.shortlist import shortlist
from perceptron_exp.sweeps.store import Sweep

MOST_ROWS = 500
_PICTURE_BYTES = 800_000  # with the table's and the explorer's limits, this keeps the page under 2 MB
_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
    autoescape=True,
    trim_blocks=True,
    lstrip_blocks=True,
    undefined=jinja2.StrictUndefined,
)


@dataclass(frozen=True)
class Picture:
    svg: bytes
    title: str
    caption: str

    @property
    def uri(self) -> str:
        """As an image, a figure's ids and styles stay out of the page."""
        return "data:image/svg+xml;base64," + base64.b64encode(self.svg).decode()


def _table(sweep: Sweep, overview: Overview) -> tuple[str, list[tables.Cells], str]:
    """Its title, its columns, and which rows it has if they are not all."""
    plan = sweep.plan
    if plan.size <= MOST_ROWS and plan.settings_count == plan.size:
        return "Runs", tables.runs_cells(sweep.rows(range(plan.size)), plan.varying), ""
    rows, remark = shortlist(plan, overview, MOST_ROWS)
    return "Settings", tables.summary_cells(rows, wording.summary_names(plan), with_places=len(rows) > 1), remark


def _letters_across(columns: list[tables.Cells]) -> int:
    """The width of a table whose headings are wrapped."""
    return sum(1 + max(map(len, [*column.name.split(), *column.texts])) for column in columns)


def _config(sweep: Sweep) -> dict[str, str]:
    swept = {axis.name: axis.text for axis in sweep.plan.axes}
    config = {}
    for name, columns in sweep.plan.columns.items():
        follows = [sweep.plan.axes[axis].name if axis >= 0 else "the run" for column in columns for axis in column.axes]
        text = f"follows {follows[0]}" if follows else ",".join(as_override(column.values[0]) for column in columns)
        config[name] = clipped(swept.get(name, text), 200)
    return config


def render(
    sweep: Sweep, overview: Overview, boundaries: list[Picture], charts: list[Picture], explorer: dict[str, Any] | None
) -> str:
    room, fitting = _PICTURE_BYTES, []
    for picture in charts[:1] + boundaries[:1] + charts[1:] + boundaries[1:]:
        if len(picture.svg) <= room:
            room -= len(picture.svg)
            fitting.append(picture)
    title, cells, remark = _table(sweep, overview)
    command, typed = sweep.portable_command, sweep.manifest["command"].removeprefix(PROGRAM).strip()
    return _TEMPLATES.get_template("report.html").render(
        answer=answer(sweep, overview),
        name=sweep.options.name,
        text=sweep.options.report_text,
        table_remark=remark,
        command=command if len(command) <= 100_000 else "(too long to show: see manifest.json)",
        typed=clipped(typed, 2000),
        needs=sweep.manifest["command_needs"],
        data=[entry for entry in sweep.manifest["data"].values() if entry["about"]][:20],
        verdicts=wording.verdicts(sweep, overview)[:100],
        theory=wording.theory_lines(sweep, overview),
        notes=wording.notes(sweep, overview)[:20],
        known_heading=wording.known_heading(sweep),
        known=known_cells(sweep),
        boundaries=[picture for picture in boundaries if picture in fitting],
        charts=[picture for picture in charts if picture in fitting],
        left_out=len(boundaries) + len(charts) - len(fitting),
        explorer=explorer,
        table_title=title,
        columns=cells,
        letters_across=_letters_across,
        config=_config(sweep),
        versions=sweep.manifest["versions"],
    )
