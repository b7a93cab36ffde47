"""Reading text, and writing files so that a crash leaves all of one or none of it."""

import filecmp
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from perceptron_exp.errors import Refusal


def encoding_of(path: Path) -> str:
    """Judged where the file first leaves ASCII, which in a large one may be far from the start."""
    with path.open("rb") as file:
        blocks = iter(lambda: file.read(2**17), b"")
        telling = next((block + file.readline() for block in blocks if not block.isascii() or b"\0" in block[:4]), None)
    if telling is None:
        return "utf-8"
    import chardet

    encoding = chardet.detect(telling)["encoding"]
    if encoding is None:
        raise Refusal(f"{path} is not a text file. Save it as UTF-8 text.")
    return encoding


def draft_of(path: Path) -> Path:
    """A name beside `path` that is this caller's alone. Readers skip it, as it starts with a dot."""
    return path.with_name(f".draft-{uuid.uuid4().hex[:12]}{path.suffix}")


def remove_drafts(folder: Path) -> None:
    for draft in folder.glob(".draft-*"):
        if draft.is_dir():
            shutil.rmtree(draft)
        else:
            draft.unlink()


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A draft to write, which takes the place of `path` once it is whole."""
    path.parent.mkdir(exist_ok=True)
    draft = draft_of(path)
    try:
        yield draft
        _replace(draft, path)
    finally:
        draft.unlink(missing_ok=True)


def _replace(draft: Path, path: Path) -> None:
    try:
        draft.replace(path)
    except PermissionError:  # Windows replaces no file that is open
        if not _same_bytes(draft, path):
            raise Refusal(f"{path} cannot be replaced. Close the program that has it open, and try again.") from None


def _same_bytes(first: Path, second: Path) -> bool:
    try:
        return filecmp.cmp(first, second, shallow=False)
    except OSError:
        return False


def write_bytes(path: Path, content: bytes) -> None:
    with replacing(path) as draft:
        draft.write_bytes(content)


def write_text(path: Path, text: str) -> None:
    write_bytes(path, text.encode(errors="replace"))
