"""Which store a sweep is logged to."""

import os
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote, unquote

from filelock import FileLock

from perceptron_exp.errors import HIDDEN, PASSWORD, Refusal, redact

SWEEP_TAG, PARENT_TAG, NAME_TAG, NUMBER_TAG = "sweep_id", "mlflow.parentRunId", "mlflow.runName", "run"
# Marks the experiments whose artifacts lie beside the store, and so move with it.
BESIDE_TAG = "artifacts_beside_store"


class TrackingError(Refusal):
    pass


def deleted(experiment: str) -> TrackingError:
    return TrackingError(f"its experiment {experiment} is deleted. Restore it, or name another with mlflow.experiment")


@dataclass(frozen=True)
class Target:
    uri: str
    experiment: str = ""

    @classmethod
    def of(cls, uri: str | None, outputs: Path, experiment: str = "") -> "Target":
        """A stored URI has lost its password; MLFLOW_TRACKING_URI can give it back."""
        from_environment = os.environ.get("MLFLOW_TRACKING_URI")
        if from_environment and uri in (None, redact(from_environment)):
            uri = from_environment
        return cls(uri or "sqlite:///" + quote(str(outputs.resolve() / "mlflow.db")), experiment)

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
        return str(self.database or redact(self.uri))

    def check(self) -> None:
        if self.uri.startswith("file:") or not (":" in self.uri or self.uri.startswith("databricks")):
            raise TrackingError(
                "MLflow no longer writes to a plain folder. Use mlflow.uri=sqlite:///FILE or http://HOST:PORT"
            )
        if (password := PASSWORD.search(self.uri)) and HIDDEN in password.groups():
            raise TrackingError("its password is not stored. Give the URI again, as mlflow.uri or MLFLOW_TRACKING_URI")

    def scrubbed(self, text: str) -> str:
        for match in PASSWORD.finditer(self.uri):
            secret = match[2] or match[4]
            for form in (secret, unquote(secret), quote(secret, safe="")):
                text = text.replace(form, HIDDEN)
        return redact(text)


def artifacts_beside(database: Path) -> Path:
    return database.with_name("mlartifacts")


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
