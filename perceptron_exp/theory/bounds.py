"""Margins, the most updates that a run can make, and Cover's count."""

import numpy as np

from perceptron_exp.theory.questions import Findings, Questions


def _is_through_the_origin(questions: Questions) -> np.ndarray:
    """A learned theta is the weight of one more input, so that form is through the origin too."""
    return questions.is_learned | (questions.thetas == 0)


def margins(questions: Questions, findings: Findings) -> np.ndarray:
    """(Q,): that of each solution found, widest or not. NaN if it has none, as when the weights are 0."""
    v = findings.answers.solution
    squares = np.einsum("ij,ij->i", v[:, :-1], v[:, :-1]) + _is_through_the_origin(questions) * v[:, -1] ** 2
    return findings.room / np.sqrt(np.where(squares > 1e-24 * v[:, -1] ** 2, squares, np.nan))


def mistake_bounds(
    questions: Questions,
    findings: Findings,
    asked: np.ndarray,
    starts: np.ndarray,
    rate: np.ndarray,
    margin: np.ndarray,
) -> np.ndarray:
    """For K runs of one neuron, from (K, R + 1) starts; NaN where no bound applies. Run k has question asked[k].

    `rate` is the step a, and `margin` the rule's m. They and `asked` may hold one value for all the runs.
    """
    squared_radius = findings.radius[asked] ** 2
    weights = starts if questions.is_learned else starts[:, :-1]
    # Through the origin, with a margin of gamma: (radius^2 + 2 m / a) / gamma^2 + 2 |w0| / (a gamma).
    gamma, length = margins(questions, findings)[asked], np.sqrt(np.einsum("ij,ij->i", weights, weights))
    novikoff = (squared_radius + 2 * margin / rate) / gamma**2 + 2 * length / (rate * gamma)
    if (through_the_origin := _is_through_the_origin(questions)[asked]).all():
        return novikoff

    # Otherwise, for a solution w* that clears theta by delta: |w0 - w*|^2 / (a (2 delta - a radius^2)), if positive.
    v = findings.answers.solution[asked]
    t = np.where(v[:, -1] > 0, v[:, -1], np.nan)

    def towards(scale: np.ndarray, delta: np.ndarray) -> np.ndarray:
        gap = weights - (scale / t)[:, None] * v[:, :-1]
        progress = rate * (2 * delta - rate * squared_radius)
        return np.einsum("ij,ij->i", gap, gap) / np.where(progress > 0, progress, np.nan)

    # The question has theta and the margin divided by the larger of the two.
    scale = np.maximum(abs(starts[:, -1]), margin)
    as_found = towards(scale, scale * findings.room[asked] / t)
    # If the solution also separates through the origin, a longer one clears theta by as much as any step needs.
    at_origin = findings.room_at_origin[asked] / t
    longer = (rate * squared_radius + abs(starts[:, -1]) + margin) / np.where(at_origin > 0, at_origin, np.nan)
    return np.where(through_the_origin, novikoff, np.fmin(as_found, towards(longer, rate * squared_radius)))


def cover_share(samples: int, dimensions: int) -> float:
    """Cover: the share of labellings of points in general position that a hyperplane through the origin separates."""
    from scipy.special import bdtr

    return float(bdtr(min(dimensions, samples) - 1, samples - 1, 0.5)) if samples > 1 else 1.0
