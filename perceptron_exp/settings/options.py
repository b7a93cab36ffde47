"""The keys that shape no result. A new one is a line here and a line in conf/config.yaml."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any

from perceptron_exp.settings.chart import CHART
from perceptron_exp.settings.keys import FLAG, TEXT, Key, as_text, keys_of, list_of, one_of, optional, whole
from perceptron_exp.settings.known import KNOWN
from perceptron_exp.settings.limits import MAX_RUNS

_OUR_TAGS = re.compile(
    r"mlflow\..*|run|first_run|sweep_id|command|children|finding|folder|outcome|reason|weights|drawn|drawn_runs"
    r"|mistakes|curves"
)


def _tags(value: Any) -> dict[str, str]:
    if not isinstance(value, dict):
        raise ValueError
    tags = {str(name): as_text(text) for name, text in value.items()}
    for name, text in tags.items():
        if _OUR_TAGS.fullmatch(name) or not re.fullmatch(r"\w[\w. -]{0,249}", name) or len(text) > 5000:
            raise ValueError
    return tags


def _lists_of_keys(value: Any) -> list[list[str]]:
    return [list(map(as_text, each)) for each in (value if all(isinstance(each, list) for each in value) else [value])]


_TAGS = Key(dict, "short texts under plain names that are not ours, such as {course: ml, week: 2}", _tags)
_ZIP = list_of("a list of swept keys, such as [dataset.dim,dataset.n], or several such lists", _lists_of_keys)


@dataclass(frozen=True)
class Options:
    """The first `_` of a field's name stands for the dot in its key."""

    name: Annotated[str | None, optional(TEXT)]
    zip: Annotated[list[list[str]] | None, optional(_ZIP)]
    trace: Annotated[bool, FLAG]
    threads: Annotated[int | None, optional(whole(1, 1024))]
    mlflow_enabled: Annotated[bool, FLAG]
    mlflow_uri: Annotated[str | None, optional(TEXT)]
    mlflow_experiment: Annotated[str | None, optional(TEXT)]
    mlflow_max_runs: Annotated[int, whole(0, MAX_RUNS)]
    mlflow_tags: Annotated[dict[str, str] | None, optional(_TAGS)]
    curves_points: Annotated[int, whole(0, 10_000)]
    curves_by: Annotated[str, one_of("epochs", "updates", "samples")]
    plots_max: Annotated[int, whole(0, 10_000)]
    report_enabled: Annotated[bool, FLAG]
    report_diagnose: Annotated[int, whole(0, MAX_RUNS)]
    report_text: Annotated[str | None, optional(TEXT)]
    report_chart: Annotated[str | None, optional(CHART)]
    report_known: Annotated[list[dict[str, Any]] | None, optional(KNOWN)]
    report_source: Annotated[str | None, optional(TEXT)]

    @classmethod
    def of(cls, values: Mapping[str, Any]) -> "Options":
        """From checked values under their dotted names."""
        return cls(**{name.replace(".", "_"): values[name] for name in OPTIONS})


OPTIONS = {name.replace("_", ".", 1): key for name, key in keys_of(Options).items()}
