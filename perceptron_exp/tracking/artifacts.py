"""Artifacts in a folder of this machine."""

import os
import shutil
from pathlib import Path
from urllib.parse import unquote, urlparse
from urllib.request import url2pathname

from perceptron_exp.files import remove_drafts, replacing
from perceptron_exp.tracking.databases import Transaction
from perceptron_exp.tracking.store import BESIDE_TAG


def local_folder(location: str) -> Path | None:
    """None for a place that this machine cannot open as a folder."""
    parsed = urlparse(location)
    if len(parsed.scheme) < 2:  # a plain path, perhaps with a drive
        return Path(location)
    if parsed.scheme != "file":
        return None
    if parsed.netloc in ("", "localhost"):
        return Path(url2pathname(parsed.path))
    return Path(f"//{parsed.netloc}{unquote(parsed.path)}") if os.name == "nt" else None


def copy_files(folder: Path, files: list[Path], destination: Path) -> None:
    copies = {file: destination / file.relative_to(folder) for file in files}
    for inner in {copy.parent for copy in copies.values()}:
        inner.mkdir(parents=True, exist_ok=True)
        remove_drafts(inner)
    for file, copy in copies.items():
        with replacing(copy) as draft:
            shutil.copyfile(file, draft)


def follow_move(sql: Transaction, artifacts: Path) -> None:
    """MLflow keeps absolute paths. Point those that we made at wherever the store now is."""
    here = artifacts.as_uri()
    query = "SELECT experiment_id, artifact_location FROM experiments JOIN experiment_tags USING (experiment_id)"
    for experiment, there in sql.run(query + " WHERE key = ? AND artifact_location != ?", BESIDE_TAG, here):
        sql.run("UPDATE experiments SET artifact_location = ? WHERE experiment_id = ?", here, experiment)
        sql.run(
            "UPDATE runs SET artifact_uri = ? || substr(artifact_uri, ?) "
            "WHERE experiment_id = ? AND substr(artifact_uri, 1, ?) = ?",
            *(here, len(there) + 1, experiment, len(there), there),
        )
