"""Serve the MLflow UI on 127.0.0.1, and print the links to a sweep's runs and to all the sweeps."""

import argparse
import getpass
import sys
from dataclasses import replace
from typing import TYPE_CHECKING
from urllib.parse import quote

from perceptron_exp.cli.invocation import Invocation
from perceptron_exp.errors import Refusal
from perceptron_exp.uris import HIDDEN

if TYPE_CHECKING:
    from perceptron_exp.tracking.target import Target


def run(invocation: Invocation, parser: argparse.ArgumentParser, arguments: list[str]) -> int:
    parser.usage = f"{parser.prog} [FOLDER] [mlflow.uri=URI] [--port N]"
    parser.epilog = "The store is the one that FOLDER was logged to; else MLFLOW_TRACKING_URI or outputs/mlflow.db."
    parser.add_argument("words", nargs="*", help=argparse.SUPPRESS)
    parser.add_argument("--port", type=int, help="by default 5000, or any free port if that is taken")
    parsed = parser.parse_intermixed_args(arguments)
    uris = [
        word.removeprefix("mlflow.uri=") for word in parsed.words if word.startswith("mlflow.uri=") or "://" in word
    ]
    names = [word for word in parsed.words if word.removeprefix("mlflow.uri=") not in uris]
    if len(uris) > 1 or len(names) > 1:
        raise Refusal("ui takes one folder and one mlflow.uri.")

    from perceptron_exp.sweeps import folders
    from perceptron_exp.sweeps.repair import Progress
    from perceptron_exp.sweeps.store import OUTPUTS
    from perceptron_exp.tracking.target import Target, default_uri
    from perceptron_exp.tracking.ui import Server
    from perceptron_exp.tracking.views import Pages

    console, sweep = invocation.console(), folders.find(names[0]) if names else None
    uri, pages = uris[0] if uris else None, None
    default = Target.of(None, OUTPUTS)
    if not parsed.words and default.is_ours and not (OUTPUTS / "mlflow.db").exists():
        sweep = folders.find(None)  # the sweeps here were logged elsewhere, if at all
    if sweep and uri is None:
        if (logged := Progress.of(sweep).store) is None:
            again = sweep.command("resume", "mlflow.enabled=true")
            raise Refusal(f"{sweep.folder} is not logged to MLflow. Log it with: {again}")
        uri, pages = logged["mlflow_uri"] or default_uri(sweep.outputs), logged.get("pages")
    target = Target.of(uri, sweep.outputs if sweep else OUTPUTS)
    if target.is_server:
        console.say(f"That store is a server, with its own UI: {target.address}")
        console.say(*(Pages(*pages).lines(target.address) if pages else ()))
        return 0
    target = _with_password(target)
    target.check()
    server = Server(target, sweep.manifest["id"] if sweep else None, parsed.port)
    invocation.cleanups.append(server.stop)
    console.say("Starting MLflow...")
    found, remarks = server.wait_for_pages()
    lacks = f"It does not have {'this sweep' if sweep else 'any sweep'}: {server.address}"
    console.say(*remarks, *(found.lines(server.address) if found else [lacks]), "Ctrl-C stops the server.")
    server.process.wait()
    raise server.failure()


def _with_password(target: "Target") -> "Target":
    """A folder never holds it, so a person at a terminal is asked."""
    if f":{HIDDEN}@" not in target.uri or not sys.stdin.isatty():
        return target
    password = getpass.getpass(f"Password for {target.shown}: ")
    return replace(target, uri=target.uri.replace(f":{HIDDEN}@", f":{quote(password, safe='')}@"))
