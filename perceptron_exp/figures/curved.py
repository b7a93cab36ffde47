"""A boundary that products, powers or a kernel have bent, traced on a grid in the plane of the inputs."""

from typing import Any

import numpy as np

from perceptron_exp.figures.scene import Scene
from perceptron_exp.figures.style import BLUE, INK, VERMILION, colour_of

_GRID = 160  # points along each axis


def draw_boundary(ax: Any, scene: Scene, low: np.ndarray, high: np.ndarray) -> bool:
    """Returns whether any of it is in view."""
    inputs, neurons = scene.x.shape[1], scene.dataset.neurons
    across, up = np.linspace(low[0], high[0], _GRID), np.linspace(low[1], high[1], _GRID if inputs == 2 else 2)
    grid = np.stack(np.meshgrid(across, up), axis=2)[:, :, :inputs]
    nets = np.array([scene.nets_at(row) for row in grid])  # a row at a time, as a kernel's table may be large

    def shade(height: np.ndarray, colour: str) -> None:
        if height.max() > 0:
            ax.contourf(across, up, height, [0, height.max()], colors=[colour], alpha=0.12)

    in_view = False
    for neuron in range(neurons):
        height = nets[:, :, neuron]
        if scene.dataset.one_hot:  # by how much this class wins
            others = np.delete(nets, neuron, axis=2)
            height = height - others.max(axis=2)
            shade(height, colour_of(scene.place_of(neuron)))
            height = np.ma.masked_where(others.argmax(axis=2) < neuron, height)  # an earlier class has drawn that edge
        elif neurons == 1:
            shade(height, BLUE)
            shade(-height, VERMILION)
        if (height < 0).any() and (height > 0).any():
            ax.contour(across, up, height, [0], colors=INK, linewidths=1.8, linestyles=scene.line_style)
            in_view = True
    return in_view
