"""Interpolations and types, worked out once for each distinct value rather than once for each run."""

import itertools
import math
import re
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from perceptron_exp.compose.grammar import listing
from perceptron_exp.errors import Faults, Refusal
from perceptron_exp.schema import GROUPS
from perceptron_exp.settings.keys import Key
from perceptron_exp.settings.options import OPTIONS
from perceptron_exp.sweeps.axes import RUN_NUMBER, Axis, Column, Steps
from perceptron_exp.sweeps.plan import Plan

MAX_RESOLVED = 200_000
_ALIAS = re.compile(r"\$\{\s*([\w.]+)\s*\}")
_JOB_NUMBER = re.compile(r"\$\{hydra[:.]job\.num\}")


def _interpolates(column: Column) -> bool:
    return not isinstance(column.values, Steps) and any(
        "${" in str(v) for v in column.values if isinstance(v, str | list)
    )


def words_read(values: Iterable[Any]) -> set[str]:
    """Every word inside or after a `${` in these values: the last part of any key that they could read."""
    texts = (str(value).partition("${")[2] for value in values if isinstance(value, str | list))
    return {word for text in texts for word in re.findall(r"\w+", text)}


class Resolver:
    def __init__(self, master: DictConfig, axes: tuple[Axis, ...]) -> None:
        self.master, self.axes = master, axes
        self._typed: dict[tuple[str, Key, Column], Column] = {}
        self._evaluated: dict[tuple[Any, ...], Column] = {}
        self._job_numbers: dict[Column, Key] = {}  # stand-ins, since their length is known only once the plan is

    def resolved(self, raw: dict[str, Column], keys: dict[str, Key]) -> dict[str, Column]:
        """Each of these keys in its real type. The user's helper keys are only read."""
        columns, faults = {}, Faults()
        for name in raw:
            if name in keys:
                with faults.gathered():
                    columns[name] = self.resolved_key(raw, name, keys)
        faults.refuse_if_any()
        return columns

    def resolved_key(self, raw: dict[str, Column], name: str, keys: dict[str, Key]) -> Column:
        source, column, seen = name, raw[name], {name}
        while not column.axes and (alias := _ALIAS.fullmatch(str(column.values[0]))) and alias[1] not in seen:
            if alias[1] not in raw or alias[1] in GROUPS:
                break
            source, column = alias[1], raw[alias[1]]
            seen.add(source)
        if not column.axes and _JOB_NUMBER.fullmatch(str(column.values[0])):
            stand_in = Column(Steps(0, 1, 1), (RUN_NUMBER,))
            self._job_numbers[stand_in] = keys[name]
            return stand_in
        column = self._evaluate(raw, source) if _interpolates(column) else column
        if source != name and source in keys:
            self._type(source, keys[source], column)  # a bad seed is the seed's fault, not its follower's
        return self._type(name, keys[name], column)

    def numbered(self, plan: Plan) -> Plan:
        numbers = Column(Steps(0, 1, plan.size), (RUN_NUMBER,))

        def numbered(name: str, column: Column) -> Column:
            return self._type(name, self._job_numbers[column], numbers) if column in self._job_numbers else column

        variants = (
            replace(each, columns={n: numbered(n, c) for n, c in each.columns.items()}) for each in plan.variants
        )
        return Plan(plan.axes, tuple(variants))

    def _type(self, name: str, key: Key, column: Column) -> Column:
        if (name, key, column) not in self._typed:
            self._typed[name, key, column] = Column(_checked(name, key, column.values), column.axes)
        return self._typed[name, key, column]

    def _evaluate(self, raw: dict[str, Column], name: str) -> Column:
        """Ask OmegaConf, for each combination of the axes that the key can read."""
        read = _readable(raw, name)
        key = (name, *((n, raw[n].digest) for n in read))
        if key in self._evaluated:
            return self._evaluated[key]
        axes = sorted({axis for other in read for axis in raw[other].axes})
        if math.prod(self.axes[axis].size for axis in axes) > MAX_RESOLVED:
            raise Refusal(
                f"{name} would be resolved over {MAX_RESOLVED:,} times. Use a plain ${{key}}, or sweep fewer values."
            )
        config = OmegaConf.create()
        OmegaConf.copy_cache(self.master, config)
        for other in read:
            if other not in GROUPS:
                OmegaConf.update(config, other, without_hydra_resolver(raw[other].values[0]))
        if "hydra" in str([raw[other].sample() for other in read]):
            config.hydra = {
                "runtime": OmegaConf.to_container(self.master.hydra.runtime),
                "job": {"name": "perceptron_exp"},
            }
            config.hydra.runtime.choices.update({group: raw[group].values[0] for group in GROUPS})
        values, swept = [], [other for other in read if raw[other].axes]
        try:
            for indices in itertools.product(*(range(self.axes[axis].size) for axis in axes)):
                for other in swept:
                    index = indices[axes.index(raw[other].axes[0])]
                    OmegaConf.update(config, other, without_hydra_resolver(raw[other].values[index]))
                value = OmegaConf.select(config, name, throw_on_missing=True)
                values.append(OmegaConf.to_container(value, resolve=True) if OmegaConf.is_config(value) else value)
        except OmegaConfBaseException as error:
            message = f"{name} cannot be resolved: {str(error).splitlines()[0]}."
            if "hydra.job" in str(error):
                message += " Of a job's own values only a plain ${hydra:job.num} is known."
            raise Refusal(message) from None
        self._evaluated[key] = Column(values, tuple(axes))
        return self._evaluated[key]


def _checked(name: str, key: Key, values: list[Any] | Steps) -> list[Any] | Steps:
    if not (isinstance(values, Steps) and key.type in (int, float)):
        listed = values if isinstance(values, list) else listing(name, values)
        return [key.checked(name, value, may_sweep=name not in OPTIONS) for value in listed]
    # The ends stand for the rest, and the second value shows whether the step is whole.
    some = [key.checked(name, values[index]) for index in (0, min(1, len(values) - 1), len(values) - 1)]
    scale = values.scale or 1
    if all(isinstance(value, int) for value in some):
        return Steps(values.start // scale, values.step // scale, values.count)
    return replace(values, scale=scale)


def without_hydra_resolver(value: Any) -> Any:
    """The hydra: resolver reads a global, which we leave unset."""
    if isinstance(value, list):
        return [without_hydra_resolver(item) for item in value]
    return value.replace("${hydra:", "${hydra.") if isinstance(value, str) else value


def _readable(raw: dict[str, Column], name: str) -> list[str]:
    """The key, and every key that a word in its text could name. One too many costs only time."""
    read = [name]
    for current in read:
        words = words_read(raw[current].sample())
        read += [other for other in raw if other not in read and other.rpartition(".")[2] in words]
    return read
