"""The command line of `resume` and `repeat`: a folder, and overrides that shape no result."""

import argparse
import os
from typing import Any, NamedTuple

from perceptron_exp.errors import Refusal


class Words(NamedTuple):
    folder: str | None
    options: dict[str, Any]
    launcher: list[str]

    @classmethod
    def of(cls, parser: argparse.ArgumentParser, arguments: list[str]) -> "Words":
        from perceptron_exp.compose import grammar, launch
        from perceptron_exp.settings import OPTIONS, checked

        parser.usage = (
            f"{parser.prog} [FOLDER] [mlflow.KEY=VALUE] [threads=N] [hydra/launcher=NAME] [hydra.launcher.KEY=VALUE]"
        )
        parser.add_argument("words", nargs="*", help=argparse.SUPPRESS)
        words = parser.parse_args(arguments).words
        has_folder = words and ("=" not in words[0] or os.path.isdir(words[0]))  # noqa: PTH112 (never raises)
        found = cls(words.pop(0) if has_folder else None, {}, [])
        for word in words:
            edit = grammar.parse(word)
            if edit.key.startswith(launch.KEYS):
                found.launcher.append(word)
            elif edit.key in OPTIONS and edit.key.startswith(("mlflow.", "threads")) and not edit.swept:
                found.options[edit.key.replace(".", "_")] = checked(edit.key, edit.values[0])
            else:
                verb = parser.prog.split()[-1]
                raise Refusal(f"{verb} cannot change {edit.key}. It takes mlflow.*, threads and launcher overrides.")
        return found

    def launcher_config(self) -> Any:
        from perceptron_exp.compose import sources
        from perceptron_exp.compose.request import master_config

        return master_config(sources.loader_for(), self.launcher) if self.launcher else None
