"""Which store a sweep is logged to."""

import os
import re
from dataclasses import dataclass, replace
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import quote, unquote

from filelock import FileLock

from perceptron_exp.errors import Refusal
from perceptron_exp.uris import HIDDEN, public


class TrackingError(Refusal):
    pass


@dataclass(frozen=True)
class Target:
    """Its fields are plain, as it goes to other processes as JSON."""

    uri: str
    outputs: str  # the folder that holds the sweeps
    experiment: str
    insists: bool = False  # on that experiment, even if the sweep is in another

    @classmethod
    def of(cls, uri: str | None, outputs: Path, experiment: str | None = None, insists: bool = False) -> "Target":
        """A stored URI has lost its password; MLFLOW_TRACKING_URI can give it back."""
        from_environment = os.environ.get("MLFLOW_TRACKING_URI")
        if from_environment and (uri is None or (HIDDEN in uri and public(uri) == public(from_environment))):
            uri = from_environment
        experiment = experiment or os.environ.get("MLFLOW_EXPERIMENT_NAME") or "perceptron"
        target = cls(
            _with_quoted_password(uri) if uri else default_uri(outputs), str(outputs.resolve()), experiment, insists
        )
        # The processes that open the file do not stay in this folder.
        return replace(target, uri=_uri_of(target.database)) if target.database else target

    @property
    def is_server(self) -> bool:
        return self.uri.startswith(("http", "databricks"))

    @property
    def is_ours(self) -> bool:
        """Whether it is the store that sweeps make for themselves."""
        return self.database == Path(self.outputs, "mlflow.db")

    @property
    def artifacts(self) -> Path:
        """The folder for the files of a store that is no server."""
        return (self.database.parent if self.database else Path(self.outputs)) / "mlartifacts"

    @property
    def address(self) -> str:
        """Of a server's UI, without any sign-in."""
        return re.split("[?#]", public(self.uri).replace(f"{HIDDEN}@", ""))[0].rstrip("/")

    @property
    def database(self) -> Path | None:
        """The file of an SQLite store."""
        if self.uri.startswith("sqlite:///") and "?" not in self.uri:
            return Path(unquote(self.uri.removeprefix("sqlite:///"))).resolve()
        return None

    @property
    def shown(self) -> str:
        if self.database and self.database.is_relative_to(Path.cwd()):
            return str(self.database.relative_to(Path.cwd()))
        return str(self.database or public(self.uri))

    def check(self) -> None:
        scheme = self.uri.partition(":")[0] if ":" in self.uri else ""
        if scheme == "file" or (len(scheme) < 2 and not self.uri.startswith("databricks")):  # C: is a drive
            key = "MLFLOW_TRACKING_URI" if self.uri == os.environ.get("MLFLOW_TRACKING_URI") else "mlflow.uri"
            raise TrackingError(
                f"{key}={self.shown} is a plain folder, which MLflow no longer writes to. "
                "Use mlflow.uri=sqlite:///FILE or mlflow.uri=http://HOST:PORT"
            )
        if scheme in ("postgresql", "postgresql+psycopg") and not find_spec("psycopg"):
            raise TrackingError('PostgreSQL needs a driver. In the clone, run: pip install ".[postgres]"')
        if HIDDEN in self.uri:
            raise TrackingError(
                "what may be secret in its URI is not stored. Give the URI again, as mlflow.uri or MLFLOW_TRACKING_URI"
            )


def default_uri(outputs: Path) -> str:
    return _uri_of(outputs.resolve() / "mlflow.db")


def _with_quoted_password(uri: str) -> str:
    """SQLAlchemy would end a password at its first @, and take the rest for the host."""
    if not uri.startswith("postgresql") or "?" in uri:
        return uri
    sign_in, at, place = uri.rpartition("@")
    return sign_in.replace("@", "%40") + at + place


def _uri_of(database: Path) -> str:
    return "sqlite:///" + quote(database.as_posix(), safe="/:")


def turn_at(database: Path) -> FileLock:
    """Our own processes queue here, so that only a foreign lock on the store ever times out."""
    database.parent.mkdir(parents=True, exist_ok=True)
    return FileLock(database.with_name(f".{database.name}.lock"), timeout=120)


def uri_from_its_folder(database: Path) -> str:
    """MLflow takes the folder of an SQLite URI without decoding it, so its processes work in that folder."""
    return "sqlite:///" + quote(database.name)


def environment() -> dict[str, str]:
    """For a process that imports MLflow: no telemetry and no fetches, unless the user has asked for them."""
    quiet = {
        "MLFLOW_DISABLE_TELEMETRY": "true",
        "MLFLOW_MODEL_CATALOG_URI": "",
        "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    }
    return quiet | {name: value for name, value in os.environ.items() if name != "MLFLOW_TRACKING_URI"}
