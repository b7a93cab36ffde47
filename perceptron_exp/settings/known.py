"""The entries of report.known: answers from elsewhere, which a study prints beside its own."""

from typing import Any

from perceptron_exp.settings.keys import as_text, list_of

OF_ONE_RUN = ("weights", "theta", "b", "updates by epoch")
_OF_MANY_RUNS = (
    "epochs",
    "updates",
    "errors",
    "test error",
    "share converged",
    "share separable",
    "share without an update",
)


def _entries(entries: Any) -> list[dict[str, Any]]:
    for entry in entries:
        if not isinstance(entry, dict) or entry.keys() != {"runs", "measure", "known"}:
            raise ValueError
        if not isinstance(entry["runs"], dict) or entry["measure"] not in (*OF_ONE_RUN, *_OF_MANY_RUNS):
            raise ValueError
    return [entry | {"known": as_text(entry["known"])} for entry in entries]


KNOWN = list_of(
    "a list of entries such as {runs: {alpha: 0.1}, measure: epochs, known: 3}, where the measure is one of "
    + ", ".join((*_OF_MANY_RUNS, *OF_ONE_RUN)),
    _entries,
)
