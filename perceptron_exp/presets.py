"""Reading the YAML files of conf/, ours and the user's."""

import re
from functools import cache
from pathlib import Path
from typing import Any

from perceptron_exp.errors import Refusal, suggest
from perceptron_exp.files import encoding_of

_PACKAGE = Path(__file__).resolve().parent
# A wheel carries conf/ inside the package; a checkout has it alongside.
PACKAGED = _PACKAGE / "conf" if (_PACKAGE / "conf").is_dir() else _PACKAGE.parent / "conf"


def read_yaml(path: Path) -> tuple[dict[str, Any], str | None]:
    """A file's mapping, and the package that a `# @package` comment names.

    This is YAML 1.2, in which `no` is a word, `010` is ten and `-.5` is a number.
    """
    from ruamel.yaml import YAML, YAMLError

    text = path.read_text(encoding_of(path), errors="replace")
    try:
        content = YAML(typ="safe", pure=True).load(text)
    except YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        problem = (getattr(error, "problem", None) or str(error)).splitlines()[0].split(" with value")[0]
        fix = " Indent with spaces, not tabs." if "\\t" in problem else ""
        raise Refusal(f"{path}{f', line {mark.line + 1}' if mark else ''}: {problem}.{fix}") from None
    if not isinstance(content, dict | None):
        raise Refusal(f"{path}, line 1: expected lines of the form `key: value`, with a space after the colon.")
    package = re.search(r"^\s*#\s*@package\s+(\S+)", text, re.MULTILINE)
    return content or {}, package[1] if package else None


def flatten(tree: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in tree.items():
        flat |= flatten(value, f"{prefix}{key}.") if isinstance(value, dict) else {f"{prefix}{key}": value}
    return flat


@cache
def packaged_options(group: str) -> list[str]:
    return sorted(path.stem for path in (PACKAGED / group).glob("*.yaml"))


@cache
def preset(group: str, option: str) -> dict[str, Any]:
    """The values of one packaged option, under their dotted names."""
    if option not in packaged_options(group):
        raise Refusal(f"{group}={option} is not known. {suggest(option, packaged_options(group))}")
    return flatten(read_yaml(PACKAGED / group / f"{option}.yaml")[0], f"{group}.")


@cache
def defaults() -> dict[str, Any]:
    return flatten(read_yaml(PACKAGED / "config.yaml")[0])
