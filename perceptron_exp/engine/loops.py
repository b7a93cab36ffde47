"""The two loops, compiled around a rule."""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from perceptron_exp.compiling import Compiled, CompiledUnlessSmall
from perceptron_exp.compiling.fingerprint import fingerprint
from perceptron_exp.compiling.scalar import ScalarFunction
from perceptron_exp.engine import lanes, single
from perceptron_exp.engine.batch import batch_epoch
from perceptron_exp.engine.moments import note_moment, note_nothing
from perceptron_exp.engine.online import online_epoch
from perceptron_exp.engine.random_mistake import random_mistake_epoch
from perceptron_exp.engine.state import FIRST_PARAMETER, MAX_EPOCHS, Data, Learner, Mode, Runs
from perceptron_exp.rules.rule import FACTS, Rule
from perceptron_exp.schema import Settings
from perceptron_exp.usercode.references import is_ours


class Loops(NamedTuple):
    rule: ScalarFunction
    train_each: Compiled
    train_lanes: Compiled


_LOOPS: dict[tuple, Loops] = {}
_FEW_PRODUCTS = 4000


class _SingleLoop(CompiledUnlessSmall):
    """So that a first run on a gate need not wait for the compiler."""

    def is_small(self, data: Data, runs: Runs, mode: Mode, todo: np.ndarray, *_: Any) -> bool:
        products = runs.constants[todo, MAX_EPOCHS].sum() * mode.n * runs.weights.shape[2]
        return mode.whole_steps and not mode.quick_nets and products <= _FEW_PRODUCTS


def loops_for(settings: Settings, has_pocket: bool, has_curves: bool = False) -> Loops:
    """A user may have changed a helper or a constant since the last call, so their rule is looked at every time."""
    rule, epoch = settings.rule.declared, _epoch_for(settings)
    name = _name_of_ours(rule) or fingerprint(rule.function)
    if (key := (name, epoch, has_pocket, has_curves)) not in _LOOPS:
        places = {fact: place for place, fact in enumerate(FACTS)}
        places |= {each: len(FACTS) + FIRST_PARAMETER + place for place, each in enumerate(rule.parameters)}
        sources = tuple(places[argument] for argument in rule.arguments)
        scalar, variant = ScalarFunction(rule.function, sources, name), f"{name}{sources}"
        learner, note = Learner(scalar.call, *rule.neurons), note_moment if has_curves else note_nothing
        each = single.loop_for(learner, epoch, has_pocket, has_pocket or epoch is random_mistake_epoch, note)
        train_each = Compiled(each, variant)
        if is_ours(rule.function.__code__.co_filename) and epoch is online_epoch and not has_pocket:
            train_each = _SingleLoop(each, variant)
            train_each.in_python = single.loop_for(
                learner._replace(rule=scalar.call_in_python), epoch, False, False, note
            )
        side_by_side = lanes.loop_for(learner, settings.rule.batch, has_pocket, note)
        _LOOPS.setdefault(key, Loops(scalar, train_each, Compiled(side_by_side, variant)))
    return _LOOPS[key]


def _epoch_for(settings: Settings) -> Callable:
    if settings.rule.batch:
        return batch_epoch
    return random_mistake_epoch if settings.order == "random_mistake" else online_epoch


def _name_of_ours(rule: Rule) -> str | None:
    return _fingerprint_once(rule.function) if is_ours(rule.function.__code__.co_filename) else None


_fingerprint_once = cache(fingerprint)
