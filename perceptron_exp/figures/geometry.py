"""Cutting a view by hyperplanes, exactly."""

import itertools

import numpy as np


def corners(low: np.ndarray, high: np.ndarray) -> np.ndarray:
    return np.array([low, [high[0], low[1]], high, [low[0], high[1]]], float)


def crossings(edges: list[tuple[np.ndarray, np.ndarray]], w: np.ndarray, theta: float) -> list[np.ndarray]:
    """Where w . x = theta meets these edges."""
    found = []
    for a, b in edges:
        here, there = a @ w - theta, b @ w - theta
        if (here >= 0) != (there >= 0):
            found.append(a + (b - a) * here / (here - there))
    return found


def _edges(polygon: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
    return list(zip(polygon, np.roll(polygon, -1, axis=0)))


def clip(polygon: np.ndarray, w: np.ndarray, theta: float) -> np.ndarray:
    """The part of a convex polygon where w . x >= theta."""
    kept = []
    for a, b in _edges(polygon):
        if a @ w >= theta:
            kept.append(a)
        kept += crossings([(a, b)], w, theta)
    return np.reshape(kept, (-1, 2))


def shared_edges(regions: list[np.ndarray], low: np.ndarray, high: np.ndarray) -> list[np.ndarray]:
    """Each edge between two of the regions that fill a view, once."""
    edges, near = [np.array(edge) for region in regions for edge in _edges(region)], 1e-9 * (high - low)
    inner = [edge for edge in edges if not any((abs(edge - side) <= near).all(axis=0).any() for side in (low, high))]
    return [edge for edge in inner if tuple(edge[0]) < tuple(edge[1])]  # its two regions run along it in opposite ways


def segment(box: np.ndarray, w: np.ndarray, theta: float) -> np.ndarray:
    """The two ends of a line inside a box; none if it is out of view."""
    return np.reshape(crossings(_edges(box), w, theta), (-1, 2))


def section(low: np.ndarray, high: np.ndarray, w: np.ndarray, theta: float) -> np.ndarray:
    """The polygon in which a plane cuts a box in three dimensions."""
    vertices = [np.array(vertex) for vertex in itertools.product(*zip(low, high))]
    points = np.reshape(
        crossings([(a, b) for a, b in itertools.combinations(vertices, 2) if (a != b).sum() == 1], w, theta), (-1, 3)
    )
    if len(points) < 3:
        return points[:0]
    flat = np.delete(points - points.mean(axis=0), abs(w * (high - low)).argmax(), axis=1)
    return points[np.arctan2(flat[:, 1], flat[:, 0]).argsort()]


def view(x: np.ndarray) -> tuple[np.ndarray, np.ndarray, bool]:
    """Limits from the data alone, and whether the inputs share a scale; if so, the view is a square."""
    middle, span = (x.max(axis=0) + x.min(axis=0)) / 2, np.ptp(x, axis=0)
    span = np.where(span > 0, span, span.max() or max(1.0, abs(middle).max()))
    shared = bool(span.max() <= 2 * span.min())
    half = (span.max() if shared else span) * (0.75 if len(x) <= 16 else 0.58)
    return middle - half, middle + half, shared
