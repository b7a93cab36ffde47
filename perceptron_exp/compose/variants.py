"""From edits to a plan. Hydra composes the groups; values are applied here, a whole axis at a time."""

import itertools
import math
from dataclasses import replace
from typing import Any

from hydra.core.config_loader import ConfigLoader
from hydra.core.override_parser.types import Glob
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf

from perceptron_exp.compose.grammar import Edit, listing, without_repeats
from perceptron_exp.compose.hydra_keys import as_written
from perceptron_exp.compose.resolve import Resolver, words_read
from perceptron_exp.compose.sources import users_files, yaml_sources
from perceptron_exp.errors import Refusal, listed
from perceptron_exp.learn import auto
from perceptron_exp.presets import flatten, preset
from perceptron_exp.settings import (
    GROUPS,
    KEYS,
    KINDS,
    MAX_RUNS,
    OPTIONS,
    SETTINGS,
    Options,
    checked,
    takes,
    unknown_key,
)
from perceptron_exp.sweeps.plan import Axis, Column, Plan, Variant

MAX_VARIANTS = 20_000


def is_group(loader: ConfigLoader, edit: Edit) -> bool:
    group = edit.key.partition("@")[0]
    merges = isinstance(edit.values, list) and isinstance(edit.values[0], dict)
    return not merges and any(source.is_group(group) for source in loader.get_sources() if "." not in group)


def plan_for(loader: ConfigLoader, master: DictConfig, edits: list[Edit], typed: set[str]) -> tuple[Plan, Options]:
    """`master` is composed with the groups that the command line fixes; `typed` are the keys that it names."""
    edits = [without_repeats(_expanded(loader, edit)) for edit in edits]
    swept = [edit for edit in edits if edit.swept]
    axes = tuple(Axis(edit.key, len(edit.values), edit.text) for edit in swept)
    if (total := math.prod(axis.size for axis in axes)) > MAX_RUNS:
        raise Refusal(f"The grid has {total:,} runs, past the limit of {MAX_RUNS:,}. Sweep fewer values.")
    group_keys = {edit.key for edit in edits if is_group(loader, edit)}
    composed = [
        number
        for number, edit in enumerate(swept)
        if edit.key in group_keys or (isinstance(edit.values, list) and any(isinstance(v, dict) for v in edit.values))
    ]
    if math.prod(axes[axis].size for axis in composed) > MAX_VARIANTS:
        raise Refusal(f"The sweep has over {MAX_VARIANTS:,} combinations of groups. Sweep values instead.")
    composer = _Composer(loader, master, [edit for edit in edits if edit.key in group_keys])
    choices_and_values = []
    for indices in itertools.product(*(range(axes[axis].size) for axis in composed)):
        choices = dict(zip(composed, indices))
        options = {swept[axis].element: swept[axis].values[index] for axis, index in choices.items()}
        choices_and_values.append((choices, composer.values(options)))
    in_yaml = {name for _, values in choices_and_values for name in values}
    # A switch that none of the chosen rules has is added to them all, so that rule=pocket rule.margin=0.1 works.
    switches = {name for name in typed - in_yaml if name.startswith("rule.") and name in KEYS}
    read_by_hydra = words_read([as_written(master, "sweep.dir")])
    builder = _Builder(edits, swept, group_keys, switches, read_by_hydra, Resolver(master, axes))
    _refuse_stray_keys(loader, in_yaml, edits, read_by_hydra)
    variants = [builder.variant(values, choices) for choices, values in choices_and_values]
    if master.hydra.runtime.choices.get("experiment"):  # a study's keys go with the option that the user replaced
        builder.used |= {name for name in KEYS if name not in typed and name.partition(".")[0] in typed}
    builder.refuse_unused()
    return builder.resolver.numbered(Plan(axes, tuple(variants))), builder.options()


def _refuse_stray_keys(loader: ConfigLoader, in_yaml: set[str], edits: list[Edit], read_by_hydra: set[str]) -> None:
    """A key that is not ours is a helper if some interpolation reads it, and otherwise a slip."""
    files = {path: flatten(content) for path, content in users_files(loader).items()}
    read = read_by_hydra | words_read(value for values in files.values() for value in values.values())
    read |= words_read(edit.text for edit in edits)
    for name in sorted(in_yaml - KEYS.keys()):
        if name.rpartition(".")[2] not in read:
            holders = (path for path, values in files.items() if name in values or name.partition(".")[2] in values)
            raise unknown_key(name, str(next(holders, "")))


def _expanded(loader: ConfigLoader, edit: Edit) -> Edit:
    if edit.swept and (edit.key in (*OPTIONS, "experiment") or edit.key.endswith(".kind")):
        raise Refusal(f"{edit.key} cannot be swept. Give it one value.")
    if not isinstance(edit.values, Glob):
        return replace(edit, values=listing(edit.key, edit.values)) if is_group(loader, edit) else edit
    options = loader.get_group_options(edit.key.partition("@")[0])
    if not (values := edit.values.filter(options)):
        raise Refusal(f"{edit.key}={edit.text} matches nothing. The options are {listed(options, 25) or 'none'}.")
    return replace(edit, values=values)


class _Composer:
    """Flat values for a choice of options. Each option is composed once, not once for each combination."""

    def __init__(self, loader: ConfigLoader, master: DictConfig, groups: list[Edit]) -> None:
        self.loader, self.master, self.groups = loader, master, groups
        self.first = {edit.element: edit.values[0] for edit in groups}
        self._composed: dict[tuple[str, ...], dict[str, Any]] = {}
        if all(master.hydra.runtime.choices.get(edit.key) == self.first[edit.element] for edit in groups):
            self._composed[self._overrides(self.first)] = self._flat(master)

    def values(self, options: dict[str, Any]) -> dict[str, Any]:
        values = dict(self._compose(self.first))
        changed = {edit.key: options[edit.element] for edit in self.groups if edit.swept}
        if set(changed) <= set(GROUPS) and set(changed) <= set(self.first):
            for group, option in changed.items():
                values = {name: value for name, value in values.items() if name.partition(".")[0] != group}
                alone = self._compose(self.first | {group: option})
                values |= {name: value for name, value in alone.items() if name.partition(".")[0] == group}
            if self._independent():
                return values
        return dict(self._compose(self.first | options))

    def _independent(self) -> bool:
        """Whether every option seen so far keeps to its own group, and no choice follows from another."""
        if self.master.hydra.searchpath:
            return False
        for source in yaml_sources(self.loader):
            for name, (content, package) in source.served.items():
                defaults = str(content.get("defaults", ""))
                reaches_out = package is not None or "/" in defaults or "@" in defaults
                if "${" in defaults or (name.partition("/")[0] in GROUPS and reaches_out):
                    return False
        return True

    def _overrides(self, options: dict[str, Any]) -> tuple[str, ...]:
        return tuple(edit.with_value(options[edit.element]) for edit in self.groups)

    def _compose(self, options: dict[str, Any]) -> dict[str, Any]:
        overrides = self._overrides(options)
        if overrides not in self._composed:
            hydra = self.master.hydra
            config = self.loader.load_configuration(
                hydra.job.config_name, [*as_written(self.master, "overrides.hydra"), *overrides], RunMode.RUN
            )
            self._composed[overrides] = self._flat(config)
        return self._composed[overrides]

    def _flat(self, config: DictConfig) -> dict[str, Any]:
        tree: Any = OmegaConf.to_container(OmegaConf.masked_copy(config, [str(k) for k in config if k != "hydra"]))
        kinds: dict[str, Any] = {}
        for group in GROUPS:
            if not isinstance(tree.get(group, {}), dict):
                raise Refusal(
                    f"In YAML, `{group}: {tree[group]}` chooses nothing. Write: defaults: [override /{group}: NAME]"
                )
            if group not in KINDS:
                continue
            if "kind" not in tree.get(group, {}):
                raise self._lacks_kind(group, config.hydra.runtime.choices.get(group), tree.get(group, {}))
            if (kind := str(tree[group]["kind"])) in KINDS[group]:
                kinds |= preset(group, kind)  # a user's option need only give what differs
        return kinds | flatten(tree) | {group: config.hydra.runtime.choices.get(group) or "???" for group in GROUPS}

    def _lacks_kind(self, group: str, option: str | None, keys: dict[str, Any]) -> Refusal:
        files = [path for path in users_files(self.loader) if (path.parent.name, path.stem) == (group, option)]
        if not files:
            return Refusal(f"No {group} is chosen. Give {group}=NAME.")
        fitting = [kind for kind, taken in KINDS[group].items() if set(keys) <= set(taken)] or list(KINDS[group])
        guess = option if option in fitting else fitting[0]
        others = f" Its keys also fit {listed((k for k in fitting if k != guess), 4)}." if len(fitting) > 1 else ""
        return Refusal(f"{files[0]} does not say what kind of {group} it is. Add the line `kind: {guess}`.{others}")


class _Builder:
    def __init__(
        self,
        edits: list[Edit],
        swept: list[Edit],
        group_keys: set[str],
        switches: set[str],
        read_by_hydra: set[str],
        resolver: Resolver,
    ) -> None:
        self.switches, self.read_by_hydra = switches, read_by_hydra
        self.edits = [edit for edit in edits if edit.key not in group_keys]
        self.axis = {edit.element: number for number, edit in enumerate(swept)}
        self.whole_axis = {e.element: Column(e.values, (self.axis[e.element],)) for e in self.edits if e.swept}
        self.resolver = resolver
        self.used: set[str] = set()
        self.unused: dict[str, dict[str, None]] = {}  # a key, and the options that lack it
        self.seen_options: list[Options] = []

    def variant(self, values: dict[str, Any], choices: dict[int, int]) -> Variant:
        raw, skipped = {name: Column([value]) for name, value in values.items()}, set()
        for edit in self.edits:
            axis = self.axis.get(edit.element)
            if axis is not None and axis not in choices:
                if not self._apply(raw, edit, edit.key, self.whole_axis[edit.element]):
                    skipped.add(axis)
                continue
            value = edit.values[0 if axis is None else choices[axis]]
            for name, leaf in flatten({edit.key: value}).items():
                self._apply(raw, edit, name, Column([leaf]))
        kinds = {group: self._kind(raw, group) for group in KINDS}
        for name in list(raw):
            if name in KEYS and not takes(kinds, name):
                self._note_unused(raw, name)
                del raw[name]
        skipped |= {self.axis[e.element] for e in self.edits if e.element in self.whole_axis and e.key not in raw}
        for name in KEYS:
            if name not in raw and not name.startswith("rule.") and takes(kinds, name):
                raise Refusal(
                    f"{name} has no value. Set it, or start your YAML file from one of ours: defaults: [NAME]"
                )
        self.used |= raw.keys() & KEYS.keys()
        if helpers := raw.keys() - KEYS.keys():
            read = self.read_by_hydra | words_read(value for column in raw.values() for value in column.sample())
            self.used |= {name for name in helpers if name.rpartition(".")[2] in read}
        if "auto" in (theta := raw["theta"]).sample():
            usual = auto.theta_for(kinds["dataset"])
            raw["theta"] = Column([usual if value == "auto" else value for value in theta.sample()], theta.axes)
        columns = self.resolver.resolved(raw)
        if any(columns[name].axes for name in OPTIONS):
            raise Refusal(f"{next(n for n in OPTIONS if columns[n].axes)} cannot be swept. Give it one value.")
        self.seen_options.append(Options.of({name: columns[name].values[0] for name in OPTIONS}))
        return Variant(choices, {name: columns[name] for name in SETTINGS if name in columns}, frozenset(skipped))

    def _apply(self, raw: dict[str, Column], edit: Edit, name: str, column: Column) -> bool:
        """As Hydra would, except that a key which this variant lacks is passed over."""
        if name in GROUPS:
            raise unknown_key(name)
        if name not in KEYS:  # it must prove to be a helper, which some interpolation reads
            self.unused.setdefault(name, {})
        if edit.prefix == "+" and name in raw and raw[name].sample() not in ([None], ["???"]):
            raise Refusal(f"{name} is a setting already. Drop the +.")
        if name not in raw and not edit.prefix.startswith("+") and name not in self.switches:
            self._note_unused(raw, name)
            return False
        if edit.prefix == "~":
            self.used.add(name)
            del raw[name]
        else:
            raw[name] = column
        return True

    @staticmethod
    def _kind(raw: dict[str, Column], group: str) -> str:
        return checked(f"{group}.kind", raw[f"{group}.kind"].values[0] if f"{group}.kind" in raw else "???")

    def _note_unused(self, raw: dict[str, Column], name: str) -> None:
        group = name.partition(".")[0]
        self.unused.setdefault(name, {})[f"{group}={raw[group].values[0]}" if group in raw else "this config"] = None

    def refuse_unused(self) -> None:
        for name, options in self.unused.items():
            if name not in self.used and name not in KEYS:
                raise unknown_key(name)
            if name not in self.used:
                group, _, key = name.partition(".")
                takers = [f"{group}={kind}" for kind, keys in KINDS.get(group, {}).items() if key in keys]
                fix = (
                    f"It belongs to {listed(takers, 8)}."
                    if takers
                    else f"Choose an option that has it, or write +{name}."
                )
                raise Refusal(f"{name} does not apply to {listed(options)}. {fix}")

    def options(self) -> Options:
        if len(set(self.seen_options)) > 1:
            raise Refusal(f"The swept options disagree on one of {listed(OPTIONS, 10)}. Set it on the command line.")
        return self.seen_options[0]
