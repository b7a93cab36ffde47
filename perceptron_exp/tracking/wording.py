"""What the console says about the store: no more than it holds."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from perceptron_exp.commands import command_for
from perceptron_exp.errors import counted
from perceptron_exp.tracking.target import Target
from perceptron_exp.tracking.views import Pages

if TYPE_CHECKING:
    from perceptron_exp.sweeps.store import Sweep


@dataclass(frozen=True)
class Logged:
    """What the store holds of a sweep."""

    experiment: str
    children_are: str | None = None  # None if the user has deleted the sweep
    held: int = 0
    deleted: int = 0
    pages: tuple[str, str] | None = None


def lines_about(logged: Logged, target: Target, sweep: "Sweep") -> list[str]:
    if logged.pages is None:
        again = sweep.command("resume", "mlflow.experiment=NAME")
        return [f"this sweep was deleted from {target.shown}, and stays so.", f"To log it anew: {again}"]
    where = target.shown
    if logged.experiment != target.experiment:
        where += f", in the experiment {logged.experiment} (not {target.experiment}, which was renamed or deleted)"
    lines = [f"{_what(logged)} in {where}"]
    if logged.children_are != "runs":
        over = "runs" if logged.children_are == "settings" else "settings"
        most = f"mlflow.max_runs={sweep.options.mlflow_max_runs}"
        lines.append(f"The {over} are over {most}. Every run is in the parent's artifacts.")
    if target.uri.startswith("http"):
        return lines + Pages(*logged.pages).lines(target.address)
    if target.is_server:
        return lines
    return [*lines, f"Open it with: {command_for(['ui', sweep.folder.resolve()])}"]


def _what(logged: Logged) -> str:
    if logged.children_are == "none":
        return "the parent run alone"
    held = counted(logged.held, "run" if logged.children_are == "runs" else "summary row")
    return f"{held} ({logged.deleted:,} more you have deleted)" if logged.deleted else held
