"""Whether weights exist that the rule would stop on, with how much room, and how soon it must find them.

Each question becomes rows a_i, one for each sample, and asks for v with a_i . v > 0 (or >= 0, where the
tie gives the right answer). No solver is taken at its word: a solution or a conflict is checked on the data.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

_EPS = float(np.finfo(float).eps)
_FIRST_ROWS = 600  # solvers see a few rows, and then those that their answer gets wrong
_MARGIN_GAP = 1e-7  # the share by which a margin may fall short of its proven ceiling
_MOST_EXACT = 80  # rows of a conflict that are worth eliminating in fractions


class Fixed(NamedTuple):
    """A threshold that is not learned, with the rule's margin (or None) and the class at net = 0."""

    theta: float
    margin: float | None
    tie: int


@dataclass(frozen=True)
class Finding:
    solvable: bool | None  # None: the solver cannot tell
    radius: float
    margin: float | None = None  # of the solution found; None if it has no room, or there is none
    conflict: list[int] = field(default_factory=list)  # positions of samples that no weights satisfy together
    # For a fixed theta other than 0: a solution, the least by which its nets clear that theta and the rule's
    # margin, and the least by which they clear 0.
    solution: list[float] = field(default_factory=list)
    clearance: float = 0.0
    origin_clearance: float = 0.0
    is_widest: bool = False  # whether no solution has a wider margin. Any solution's gives a true bound.


def examine(x: np.ndarray, targets: np.ndarray, fixed: Fixed | None = None) -> Finding:
    """x: (N, R). With a learned theta, the margin and radius are those of the points (x, 1)."""
    sign = np.where(targets, 1.0, -1.0)
    rows, strict = x * sign[:, None], np.ones(len(x), bool)
    radius = float(np.sqrt(np.einsum("ij,ij->i", x, x).max() + (fixed is None)))
    if fixed is None:
        rows = np.column_stack([rows, -sign])
    else:
        if fixed.margin is None:
            strict = targets != fixed.tie
        if fixed.theta:  # v is (w, t) and the weights are w / t; one more row keeps t above 0
            rows = np.column_stack([rows, -(sign * fixed.theta + (fixed.margin or 0.0))])
            rows, strict = (np.vstack([rows, _last_axis(rows.shape[1])]), np.append(strict, True))
    v = _on_few_rows(rows, lambda few: _widest(rows[few]), tight=True)
    is_widest = v is not None and bool((rows @ v > _rounding(rows, v)).all())
    if v is None or not is_widest:
        solvable, v, conflict = _decide(rows, strict)
        if v is None or not (rows @ v > _rounding(rows, v)).all():
            return Finding(solvable, radius, conflict=[i for i in conflict if i < len(x)])
    room = float((rows @ v)[: len(x)].min())
    if fixed is None or not fixed.theta:
        return Finding(True, radius, room / float(np.linalg.norm(v)), is_widest=is_widest)
    w, clearance = v[:-1] / v[-1], room / float(v[-1])
    margin = clearance / float(np.linalg.norm(w)) if w.any() else None
    return Finding(True, radius, margin, [], w.tolist(), clearance, float((rows[:-1, :-1] @ w).min()), is_widest)


def _last_axis(length: int) -> np.ndarray:
    """(0, ..., 0, 1)"""
    return np.append(np.zeros(length - 1), 1.0)


def _rounding(rows: np.ndarray, v: np.ndarray) -> np.ndarray:
    return (len(v) + 2) * _EPS * (abs(rows) @ abs(v))


def _on_few_rows(rows: np.ndarray, solve: Callable[[np.ndarray], np.ndarray | None], tight: bool) -> np.ndarray | None:
    """Solve on a few rows, and add the worst of the rest until all are satisfied; if `tight`, as well as those."""
    batch = max(_FIRST_ROWS, 3 * rows.shape[1])
    few = np.unique(np.linspace(0, len(rows) - 1, min(batch, len(rows))).astype(int))
    while (v := solve(few)) is not None and len(few) < len(rows):
        values = rows @ v
        floor = values[few].min() * (1 - 1e-9) if tight else 0.0
        values[few] = np.inf
        worse = np.flatnonzero(values <= floor)
        if not len(worse):
            break
        few = np.union1d(few, worse[values[worse].argsort()[:batch]])
    return v


def _widest(rows: np.ndarray) -> np.ndarray | None:
    """The shortest v with every a_i . v >= 1, by Lawson and Hanson's reduction to non-negative least squares."""
    from scipy.optimize import nnls

    scaled = rows / (abs(rows).max() or 1.0)
    try:
        shares, _ = nnls(
            np.vstack([scaled.T, np.ones(len(rows))]), _last_axis(rows.shape[1] + 1), maxiter=30 * len(rows)
        )
    except RuntimeError:
        return None
    support = rows[shares > 0]
    v = np.linalg.lstsq(support, np.ones(len(support)))[0]
    # No margin passes the length of a weighted mean of the rows, so one that reaches such a length is the widest.
    least, ceiling = (rows @ v).min(), np.linalg.norm(shares @ rows) / (shares.sum() or 1.0)
    return v if least > 0 and least / np.linalg.norm(v) >= ceiling * (1 - _MARGIN_GAP) else None


def _decide(rows: np.ndarray, strict: np.ndarray) -> tuple[bool | None, np.ndarray | None, list[int]]:
    """HiGHS: the verdict, a solution if there is one, and otherwise the rows that conflict."""
    from scipy.optimize import linprog

    conflict: list[int] = []
    peaks = abs(rows).max(axis=0)
    peaks[peaks == 0] = 1.0

    def solve(few: np.ndarray) -> np.ndarray | None:
        # In an orthonormal basis the solver's tolerances mean the same whatever the features' scales.
        basis, sizes, turn = np.linalg.svd(rows[few] / peaks, full_matrices=False)
        rank = max(1, int((sizes > sizes[0] * 50 * _EPS).sum()))
        basis, sizes = basis[:, :rank] * (sizes[0] > 0), np.maximum(sizes[:rank], _EPS)
        limits = [(-1.0, 1.0)] * rank + [(None, 1.0)]  # the last unknown is the room that strict rows have
        answer = linprog(
            -_last_axis(rank + 1), np.column_stack([-basis, strict[few]]), np.zeros(len(few)), bounds=limits
        )
        if not answer.success:
            return None
        if answer.x[-1] > 1e-13:
            return turn[:rank].T @ (answer.x[:-1] / sizes) / peaks
        shares = -answer.ineqlin.marginals
        conflict.extend(few[shares > shares.max() * 1e-12].tolist())
        return None

    v = _on_few_rows(rows, solve, tight=False)
    if v is None:
        return (
            (False, None, conflict) if conflict and _conflicts(rows[conflict], strict[conflict]) else (None, None, [])
        )
    return (True, v, []) if _satisfies(rows, strict, v) else (None, None, [])


def _fractions(values: np.ndarray) -> Any:
    return np.vectorize(lambda value: Fraction(repr(float(value))), otypes=[object])(values)


def _satisfies(rows: np.ndarray, strict: np.ndarray, v: np.ndarray) -> bool:
    v = v / (abs(v).max() or 1.0)
    if (rows @ v > _rounding(rows, v)).all():
        return True
    # A solution that runs through samples holds only in exact numbers: try the simple fractions nearest to it.
    simple = np.array([Fraction(value).limit_denominator(10**6) for value in v])
    near = ~(rows @ simple.astype(float) > 2 * _rounding(rows, simple.astype(float)))
    values = _fractions(rows[near]) @ simple
    return bool(np.where(strict[near], values > 0, values >= 0).all())


def _conflicts(rows: np.ndarray, strict: np.ndarray) -> bool:
    """Whether positive shares of these rows sum to zero, so that no v satisfies them all."""
    rows = rows[:, rows.any(axis=0)]
    count = len(rows)
    if not strict.any():
        return False
    if count == rows.shape[1] + 1:
        system = np.vstack([(rows / abs(rows).max(axis=0, initial=0)).T, np.ones(count)])
        if (doubt := 10 * count * _EPS * np.linalg.cond(system)) < 1e-3:
            shares = np.linalg.solve(system, _last_axis(count))
            if shares.min() > doubt * np.linalg.norm(shares):
                return True
    if count > _MOST_EXACT:
        return False
    # Gauss-Jordan in fractions, with the last share set to 1.
    system = _fractions(rows.T)
    for j in range(count - 1):
        pivots = j + np.flatnonzero(system[j:, j] != 0)
        if not len(pivots):
            return False
        system[[j, pivots[0]]] = system[[pivots[0], j]]
        system[j] = system[j] / system[j, j]
        others = np.flatnonzero((system[:, j] != 0) & (np.arange(len(system)) != j))
        system[others, j:] -= np.outer(system[others, j], system[j, j:])
    return bool((system[count - 1 :, -1] == 0).all() and (system[: count - 1, -1] < 0).all())


def mistake_bound(finding: Finding, start: np.ndarray, rate: Any, margin: Any, learn_theta: bool) -> np.ndarray:
    """The most updates that one neuron can make from each (K, R + 1) start; NaN where no bound applies.

    Learned theta, or theta fixed at 0: (R^2 + 2 m / a) / gamma^2 + 2 |w0| / (a gamma), for step a and rule margin m.
    Fixed theta, and a solution w* that clears it by delta: |w0 - w*|^2 / (a (2 delta - a R^2)), if a < 2 delta / R^2.
    """
    squared = finding.radius**2
    weights = start if learn_theta else start[:, :-1]
    if not finding.solution:
        if finding.margin is None:
            return np.full(len(start), np.nan)
        length = np.sqrt(np.einsum("ij,ij->i", weights, weights))
        return (squared + 2 * margin / rate) / finding.margin**2 + 2 * length / (rate * finding.margin)

    def towards(scale: np.ndarray, clearance: Any) -> np.ndarray:
        gap = weights - scale[:, None] * np.array(finding.solution)
        progress = rate * (2 * clearance - rate * squared)
        return np.einsum("ij,ij->i", gap, gap) / np.where(progress > 0, progress, np.nan)

    # The finding is for theta and the margin divided by the larger of the two.
    scale = np.maximum(abs(start[:, -1]), margin)
    bound = towards(scale, scale * finding.clearance)
    if finding.origin_clearance > 0:  # then longer weights clear theta by as much as any step needs
        longer = (rate * squared + abs(start[:, -1]) + margin) / finding.origin_clearance
        bound = np.fmin(bound, towards(longer, rate * squared))
    return bound


def cover_share(samples: int, dimensions: int) -> float:
    """Cover: the share of labellings of points in general position that a hyperplane through the origin separates."""
    from scipy.special import bdtr

    return float(bdtr(min(dimensions, samples) - 1, samples - 1, 0.5)) if samples > 1 else 1.0
