"""What pyproject.toml declares is what the code needs, and what CI tries."""

import ast
import sys
import tomllib
from importlib.metadata import packages_distributions

from helpers import ROOT
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
DECLARED = [Requirement(text) for text in PROJECT["dependencies"]]
POSTGRES = [Requirement(text) for text in PROJECT["optional-dependencies"]["postgres"]]
EVERYWHERE = {canonicalize_name(each.name): each for each in DECLARED if each.marker is None}


def test_every_import_is_declared():
    imported = set()
    for path in (ROOT / "perceptron_exp").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                imported |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                imported.add(node.module)
    providers = packages_distributions()
    for name in {name.partition(".")[0] for name in imported} - sys.stdlib_module_names - {"perceptron_exp"}:
        assert {canonicalize_name(each.name) for each in DECLARED + POSTGRES} & {
            *map(canonicalize_name, providers.get(name, [name]))
        }


def test_ci_pins_each_dependency_at_its_floor():
    pins = [Requirement(line) for line in (ROOT / ".ci/lowest.txt").read_text("utf-8").splitlines()]
    pinned = {pin.name: pin.specifier for pin in pins}
    for name, requirement in EVERYWHERE.items():
        [floor] = [each.version for each in requirement.specifier if each.operator == ">="]
        assert floor in pinned[name], name
