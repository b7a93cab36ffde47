"""A file that stands alone, made from a function in a notebook or a script: its source, and all that it uses.

The whole script would not do, since running it again would start its sweep again.
"""

import ast
import inspect
import sys
import textwrap
from dataclasses import replace
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

import numpy as np

from perceptron_exp.errors import Refusal
from perceptron_exp.usercode.code import UserCode
from perceptron_exp.usercode.messages import origin_comment, place_of
from perceptron_exp.usercode.references import is_helper, references

_MOST_CONSTANTS = 1_000_000  # in an array that is written out


def extracted(function: FunctionType) -> UserCode:
    copy = _Copy()
    copy.add(function.__name__, function, function)
    sections = ["\n".join(sorted(copy.imports)), "\n".join(copy.constants), *copy.functions]
    source = "\n\n\n".join(section for section in sections if section) + "\n"
    code = UserCode(Path(f"{function.__name__}.py"), function.__name__, source.encode())
    return replace(code, path=Path(code.stored_as))


class _Copy:
    def __init__(self) -> None:
        self.imports: set[str] = set()
        self.constants: list[str] = []
        self.functions: list[str] = []
        self._values: dict[str, Any] = {}

    def add(self, name: str, value: Any, used_by: FunctionType) -> None:
        if name in self._values:
            if self._values[name] is not value:
                raise Refusal(f"{place_of(used_by)}: {name} means two things in this code. Rename one of them.")
            return
        self._values[name] = value
        if isinstance(value, ModuleType):
            self.imports.add(f"import {value.__name__}" + ("" if name == value.__name__ else f" as {name}"))
        elif is_helper(value):
            self._add_function(name, value)
        elif home := _importable_from(value):
            self.imports.add(f"from {home} import {value.__name__}" + ("" if name == value.__name__ else f" as {name}"))
        else:
            self.constants.append(f"{name} = {self._literal(value, name, used_by)}")

    def _add_function(self, name: str, function: FunctionType) -> None:
        definition = self._definition(function)
        for used, value in references(function).items():
            self.add(used, value, function)
        self.functions.append(definition)
        if name != function.__name__:
            self.add(function.__name__, function, function)
            self.functions.append(f"{name} = {function.__name__}")

    def _definition(self, function: FunctionType) -> str:
        """Its body as it was typed, under a first line that has the defaults' values and needs no other name."""
        try:
            lines, first_line = inspect.getsourcelines(function.__code__)
            text = textwrap.dedent("".join(lines))
            node = ast.parse(text).body[0]
        except (OSError, SyntaxError):
            node = None
        if not isinstance(node, ast.FunctionDef) or node.name != function.__name__:
            raise Refusal(
                f"{place_of(function)}: the source of {function.__name__} cannot be read, and a sweep keeps a copy of "
                "it. Define it with a plain `def`, in a file or a notebook."
            )
        parameters = []
        for name, each in inspect.signature(function).parameters.items():
            default = each.empty if each.default is each.empty else _Text(self._literal(each.default, name, function))
            parameters.append(each.replace(annotation=each.empty, default=default))
        start = node.body[0]
        body = text.splitlines()[start.lineno - 1 :]
        if body[0][: start.col_offset].strip():  # it follows the colon on one line
            body[0] = "    " + body[0].encode()[start.col_offset :].decode()
        origin = origin_comment(function.__code__.co_filename, first_line + start.lineno - 2)
        return "\n".join([origin, f"def {node.name}{inspect.Signature(parameters)}:", *body])

    def _literal(self, value: Any, name: str, used_by: FunctionType) -> str:
        if isinstance(value, np.ndarray | np.generic) and value.dtype.kind in "biufU" and value.size <= _MOST_CONSTANTS:
            self.add("numpy", np, used_by)
            array = f"numpy.array({self._literal(value.tolist(), name, used_by)}, {value.dtype.str!r})"
            return array if value.ndim else f"{array}[()]"
        if isinstance(value, float) and not np.isfinite(value):
            return f"float('{value}')"
        if type(value) in (bool, int, float, str, bytes, range, type(None)):
            return repr(value)
        if type(value) in (list, tuple):
            items = ", ".join(self._literal(item, name, used_by) for item in value)
            return f"[{items}]" if isinstance(value, list) else f"({items}{',' if len(value) == 1 else ''})"
        if type(value) is dict:
            return f"dict({self._literal(list(value.items()), name, used_by)})"
        raise Refusal(
            f"{place_of(used_by)}: {used_by.__name__} uses {name}, a {type(value).__name__}, which cannot be written "
            f"into the sweep's copy of the code. Make it inside the function, or a list or an array of up to "
            f"{_MOST_CONSTANTS:,} numbers."
        )


class _Text(str):
    """It prints without quotes in a signature."""

    def __repr__(self) -> str:
        return str(self)


def _importable_from(value: Any) -> str | None:
    """The library's module that has this function or class under its own name."""
    name, home = getattr(value, "__name__", None), getattr(value, "__module__", None) or "numpy"  # a ufunc names none
    if isinstance(name, str) and home != "__main__" and getattr(sys.modules.get(home), name, None) is value:
        return home
    return None
