"""The typed schema: what each key accepts, and the frozen settings that the rest of the code reads."""

import codecs
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from perceptron_exp.commands import as_override
from perceptron_exp.errors import Refusal, suggest

# Products of three such numbers and an update count stay finite in float64.
MAX_MAGNITUDE = 1e50
MAX_EPOCHS = 10**12
MAX_RUNS = 10**9
MAX_SAMPLES = 20_000_000
MAX_INPUTS = 100_000
MAX_CELLS = 300_000_000
MAX_CLASSES = 1_000
MAX_FILE_BYTES = 2 * 10**9
MAX_WORKBOOK_CELLS = 30_000_000
MAX_TRACE_STEPS = 100_000_000
SEPARATORS = {"tab": "\t", "semicolon": ";", "bar": "|", "comma": ",", "space": " "}  # in order of preference


@dataclass(frozen=True)
class Key:
    """`clean` returns the value in its real type, or raises TypeError or ValueError."""

    type: type
    expects: str
    clean: Callable[[Any], Any]


def _number(value: Any, low: float = -MAX_MAGNITUDE, high: float = MAX_MAGNITUDE) -> float:
    value = float(value) if isinstance(value, str) else value  # quoted in YAML, or put together by an interpolation
    if isinstance(value, bool) or not low <= value <= high:
        raise ValueError
    return float(value) + 0.0  # turns -0.0 into 0.0


def _numbers(value: Any) -> Any:
    return [_numbers(item) for item in value] if isinstance(value, list | tuple) else _number(value)


def _text(value: Any) -> str:
    if not isinstance(value, str | int | float) or value == "":
        raise ValueError
    return str(value).lower() if isinstance(value, bool) else str(value)


def _labels(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return [_labels(item) for item in value]
    return value if isinstance(value, str | bool | int) else _number(value)


def _names(value: Any) -> list[str]:
    return [_text(item) for item in (value if isinstance(value, list | tuple) and value else [value])]


def _encoding(value: Any) -> str:
    try:
        if codecs.lookup(value)._is_text_encoding:
            return value
    except LookupError:
        pass
    raise ValueError


def _separator(value: Any) -> str:
    value = "tab" if value == "\\t" else value
    if value not in SEPARATORS and not (len(value) == 1 and value.isascii() and value not in '"\r\n'):
        raise ValueError
    return value


def real(low: float, high: float, expects: str) -> Key:
    return Key(float, expects, lambda value: _number(value, low, high))


def whole(low: int, high: float, expects: str = "") -> Key:
    def clean(value: Any) -> int:
        value = int(value) if isinstance(value, str) else value
        if isinstance(value, bool) or not low <= value <= high or value != int(value):
            raise ValueError
        return int(value)

    return Key(int, expects or f"a whole number from {low} to {high:,}", clean)


def one_of(*options: str) -> Key:
    expects = " or ".join(options) if len(options) < 3 else f"one of {', '.join(options)}"
    return Key(str, expects, lambda value: options[options.index(value)])


def optional(key: Key) -> Key:
    return Key(key.type, f"{key.expects}, or null", lambda value: None if value is None else key.clean(value))


def rows(expects: str, clean: Callable[[Any], Any]) -> Key:
    return Key(list, expects, lambda value: clean(value if isinstance(value, list | tuple) and value else None))


_TRUTH = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
FLAG = Key(bool, "true or false", lambda value: _TRUTH[str(value).lower()])
TEXT = Key(str, "some text", _text)
SEED = whole(0, 2**63 - 1, "a whole number from 0 to 2^63 - 1")
NUMBER = real(-MAX_MAGNITUDE, MAX_MAGNITUDE, "a number from -1e50 to 1e50")
SIZE = real(0, MAX_MAGNITUDE, "a number from 0 to 1e50")

GATES = ("and", "or", "xor", "nand", "nor", "xnor")
TRUTH_TABLES = (*GATES, "not", "boolean")
_ANY_DATASET = ("kind", "seed", "products", "standardize", "test_fraction", "stratify")
# The keys that decide what a user's table is read as. Stored folders name a table by a digest of the first, in order.
FIRST_TABLE_KEYS = ("kind", "x", "y", "path", "target", "features", "positive", "missing", "header", "decimal")
LATER_TABLE_KEYS = ("test_path", "labels_path", "test_labels_path", "classes", "encoding", "separator", "sheet")
# The keys that each kind of dataset and init takes.
KINDS: dict[str, dict[str, tuple[str, ...]]] = {
    "dataset": {
        **dict.fromkeys(GATES, (*_ANY_DATASET, "inputs", "coding")),
        "not": (*_ANY_DATASET, "coding"),
        "boolean": (*_ANY_DATASET, "function", "inputs", "coding"),
        "clouds": (*_ANY_DATASET, "n", "dim", "distance", "spread", "noise"),
        "teacher": (*_ANY_DATASET, "n", "dim", "margin", "noise"),
        "random_labels": (*_ANY_DATASET, "n", "dim"),
        "points": (*_ANY_DATASET, "x", "y", "positive"),
        "csv": (*_ANY_DATASET, *FIRST_TABLE_KEYS[3:], *LATER_TABLE_KEYS),
        "arrays": (*_ANY_DATASET, "path", "positive"),
    },
    "init": {
        "zeros": ("kind",),
        "uniform": ("kind", "low", "high", "digits", "seed"),
        "normal": ("kind", "std", "digits", "seed"),
        "given": ("kind", "weights"),
    },
}
GROUPS = ("dataset", "init", "rule")
OUTCOMES = ("converged", "cycled", "epoch_limit")  # in the order of the kernel's codes
SEEDS = ("seed", "dataset.seed", "init.seed")
NULL_IS_A_VALUE = ("theta", "init.digits")  # for other keys, a null in a table means that the key does not apply

# Keys that shape a result, in the order of the stored columns. A group's own name holds the option chosen.
SETTINGS: dict[str, Key] = {
    "dataset": TEXT,
    "dataset.kind": one_of(*KINDS["dataset"]),
    "dataset.function": whole(0, math.inf, "a whole number, 0 or more"),
    "dataset.inputs": whole(1, 20),
    "dataset.coding": one_of("binary", "bipolar"),
    "dataset.n": whole(1, MAX_SAMPLES),
    "dataset.dim": whole(1, MAX_INPUTS),
    "dataset.distance": SIZE,
    "dataset.spread": SIZE,
    "dataset.margin": real(0, 0.9, "a number from 0 to 0.9"),
    "dataset.noise": real(0, 1, "a share from 0 to 1"),
    "dataset.x": rows("a list of rows of numbers up to 1e50, such as [[0,1],[1,0]]", _numbers),
    "dataset.y": rows("a list of labels, such as [0,1]", _labels),
    "dataset.path": TEXT,
    "dataset.test_path": optional(TEXT),
    "dataset.labels_path": optional(TEXT),
    "dataset.test_labels_path": optional(TEXT),
    "dataset.target": optional(TEXT),
    "dataset.features": optional(Key(list, "a list of columns, such as [height,weight]", _names)),
    "dataset.classes": optional(Key(list, "a list of labels, such as [setosa,virginica]", _names)),
    "dataset.positive": optional(TEXT),
    "dataset.missing": one_of("error", "drop"),
    "dataset.header": optional(FLAG),
    "dataset.decimal": optional(one_of("point", "comma")),
    "dataset.encoding": optional(Key(str, "the name of a text encoding, such as cp1251", _encoding)),
    "dataset.separator": optional(Key(str, f"one character, or one of {', '.join(SEPARATORS)}", _separator)),
    "dataset.sheet": optional(TEXT),
    "dataset.products": FLAG,
    "dataset.standardize": FLAG,
    "dataset.test_fraction": real(0, math.nextafter(1, 0), "a share from 0 to below 1"),
    "dataset.stratify": FLAG,
    "dataset.seed": SEED,
    "init": TEXT,
    "init.kind": one_of(*KINDS["init"]),
    "init.low": NUMBER,
    "init.high": NUMBER,
    "init.std": SIZE,
    "init.digits": optional(whole(0, 15)),
    "init.weights": rows("a list of numbers up to 1e50, such as [0.3,-0.1]", _numbers),
    "init.seed": SEED,
    "rule": TEXT,
    "rule.normalize": FLAG,
    "rule.margin": SIZE,
    "rule.keep": one_of("last", "best", "mean"),
    "alpha": real(1 / MAX_MAGNITUDE, MAX_MAGNITUDE, "a number above 0 (from 1e-50 to 1e50)"),
    "theta": optional(Key(float, "a number from -1e50 to 1e50, a list of them, auto", _numbers)),
    "learn_theta": FLAG,
    "max_epochs": whole(1, MAX_EPOCHS),
    "order": one_of("auto", "given", "shuffled"),
    "activation": one_of("step", "sign"),
    "tie": whole(0, 1, "0 or 1"),
    "arithmetic": one_of("auto", "float64"),
    "seed": SEED,
}
# Keys that shape no result.
OPTIONS: dict[str, Key] = {
    "trace": FLAG,
    "threads": optional(whole(1, 1024)),
    "mlflow.enabled": FLAG,
    "mlflow.uri": optional(TEXT),
    "mlflow.experiment": TEXT,
    "mlflow.max_runs": whole(0, MAX_RUNS),
    "plots.max": whole(0, 10_000),
    "report.enabled": FLAG,
    "report.diagnose": whole(0, MAX_RUNS),
}
KEYS = SETTINGS | OPTIONS


def takes(kinds: Mapping[str, str], name: str) -> bool:
    """Whether the key applies, given the kinds of the dataset and the init."""
    group, _, key = name.partition(".")
    return group not in KINDS or not key or key in KINDS[group][kinds[group]]


def checked(name: str, value: Any, shown_as: str = "", key: Key | None = None) -> Any:
    """The value in its real type, or a Refusal that names the key and what it takes."""
    key = key or KEYS[name]
    try:
        return key.clean(value)
    except (TypeError, ValueError, KeyError, OverflowError):
        shown, name = as_override(value), shown_as or name
        if value == "???":
            raise Refusal(f"{name} needs a value: give {key.expects}.") from None
        sweeps = isinstance(value, list) and key.type is not list and name in SETTINGS
        hint = " To sweep, drop the brackets; in YAML, put the key under hydra.sweeper.params." if sweeps else ""
        raise Refusal(f"{name}={shown[:60]} is not allowed: {name} must be {key.expects}.{hint}") from None


def unknown_key(name: str, where: str = "") -> Refusal:
    """`where` is the file that has the key, if one does."""
    problem = f"{where}: {name} is not a setting." if where else f"{name} is not a setting."
    if name in ("b", "bias", "intercept"):
        return Refusal(f"{problem} The threshold theta is minus the bias: for a bias of 1, write theta=-1.")
    elsewhere = dict.fromkeys(("lr", "eta", "eta0", "learning_rate"), "alpha")
    meant = (elsewhere | {"max_iter": "max_epochs", "threshold": "theta"}).get(name, name)
    return Refusal(f"{problem} {suggest(meant, sorted(KEYS, key=lambda key: key.count('.')))}")


# A number, or an array that holds one for each run of a batch.
PerRun = Any


@dataclass(frozen=True)
class DatasetSettings:
    kind: str = "arrays"
    seed: PerRun = 0
    products: bool = False
    standardize: bool = False
    test_fraction: float = 0.0
    stratify: bool = True
    function: PerRun = None
    inputs: int = 1
    coding: str = "binary"
    n: int = 0
    dim: int = 0
    distance: PerRun = None
    spread: PerRun = None
    margin: PerRun = None
    noise: PerRun = 0.0
    x: Any = None
    y: Any = None
    path: str = ""
    target: str | None = None
    features: list[str] | None = None
    positive: str | None = None
    missing: str = "error"
    header: bool | None = None
    decimal: str | None = None
    test_path: str | None = None
    labels_path: str | None = None
    test_labels_path: str | None = None
    classes: list[str] | None = None
    encoding: str | None = None
    separator: str | None = None
    sheet: str | None = None


@dataclass(frozen=True)
class Init:
    kind: str = "zeros"
    low: PerRun = None
    high: PerRun = None
    std: PerRun = None
    digits: int | None = None
    weights: Any = None
    seed: PerRun = 0

    @property
    def random(self) -> bool:
        return self.kind in ("uniform", "normal")

    @property
    def has_long_decimals(self) -> bool:
        return self.random and self.digits is None


@dataclass(frozen=True)
class Rule:
    normalize: bool = False
    margin: PerRun = None
    keep: str = "last"
    # MATLAB picks the bias's learning function apart from the weights'. None follows `normalize`.
    normalize_theta: bool | None = None

    @property
    def margin_or_zero(self) -> PerRun:
        return 0.0 if self.margin is None else self.margin


@dataclass(frozen=True)
class Settings:
    """One run, or a batch of runs that differ only in PER_RUN keys."""

    alpha: PerRun
    theta: PerRun
    learn_theta: bool
    max_epochs: PerRun
    seed: PerRun = 0
    order: str = "given"
    activation: str = "step"
    tie: int = 1
    arithmetic: str = "auto"
    init: Init = field(default_factory=Init)
    rule: Rule = field(default_factory=Rule)
    dataset: DatasetSettings = field(default_factory=DatasetSettings)

    @classmethod
    def of(cls, values: Mapping[str, Any]) -> "Settings":
        """From checked values under their dotted names."""
        parts: dict[str, dict[str, Any]] = {"": {}, "dataset": {}, "init": {}, "rule": {}}
        for name, value in values.items():
            if name not in GROUPS:
                group, _, key = name.rpartition(".")
                parts[group][key] = value
        dataset = DatasetSettings(**parts["dataset"])
        return cls(**parts[""], init=Init(**parts["init"]), rule=Rule(**parts["rule"]), dataset=dataset)

    @property
    def rate(self) -> PerRun:
        """alpha times the size of an error, which is 2 between -1 and +1."""
        return self.alpha * (2 if self.activation == "sign" else 1)


PER_RUN = frozenset(
    {"alpha", "theta", "max_epochs", "rule.margin", "init.low", "init.high", "init.std", *SEEDS}
    | {"dataset.function", "dataset.distance", "dataset.spread", "dataset.margin", "dataset.noise"}
)


@dataclass(frozen=True)
class Options:
    """The OPTIONS keys, with `_` for the dot."""

    trace: bool
    threads: int | None
    mlflow_enabled: bool
    mlflow_uri: str | None
    mlflow_experiment: str
    mlflow_max_runs: int
    plots_max: int
    report_enabled: bool
    report_diagnose: int

    @classmethod
    def of(cls, values: Mapping[str, Any]) -> "Options":
        return cls(**{name.replace(".", "_"): checked(name, values.get(name, "???")) for name in OPTIONS})
