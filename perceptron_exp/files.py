"""Reading text, and writing files so that a crash leaves all of one or none of it."""

import codecs
import filecmp
import mmap
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from perceptron_exp.errors import Refusal

_USUAL_ENCODINGS = ["utf-8", "windows-1252", "latin-1"]  # the last takes the five bytes that Windows-1252 lacks


def decoded(path: Path, encoding: str | None, name: str) -> tuple[str, str]:
    """A user's file as text, and its encoding. Unless one is given, that is UTF-8, UTF-16 or Windows-1252."""
    from bs4 import UnicodeDammit

    if not path.stat().st_size:
        return "", "utf-8"
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        try:
            if encoding is None:
                guess = UnicodeDammit(content, user_encodings=_USUAL_ENCODINGS)  # type: ignore[arg-type]
                text, encoding = guess.unicode_markup or "", guess.original_encoding or "utf-8"
            else:
                text, encoding = str(content, encoding).removeprefix("\ufeff"), codecs.lookup(encoding).name
        except UnicodeError as error:
            raise Refusal(f"{name} is not in dataset.encoding={encoding}: {error}.") from None
    if "\0" in text[:4096]:
        raise Refusal(f"{name} is not text, or is UTF-16 without its mark. Save it as UTF-8, or set dataset.encoding.")
    return text, encoding


def count_lines(path: Path) -> int:
    with path.open("rb") as file:
        return sum(block.count(b"\n") for block in iter(lambda: file.read(2**20), b""))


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
