"""Tables in text files, whatever parts their cells."""

import io
import itertools
import re
import warnings
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from perceptron_exp.datasets.table_file import SEPARATORS, TableFile
from perceptron_exp.datasets.tables import layout, numbers
from perceptron_exp.datasets.tables.layout import HEAD, Row
from perceptron_exp.datasets.tables.sheet import PADDING, Sheet, check_size
from perceptron_exp.errors import Refusal, counted
from perceptron_exp.files import count_lines, decoded
from perceptron_exp.settings.limits import MAX_CELLS, MAX_SAMPLES

_BEFORE_COMMENT = re.compile(
    r"""[ \t]* (?= % | // | \#(?! N/A | [A-Z/0]+[!?] | [,;\t] ) )  # nothing; but #N/A and a lone # are cells
    | [ \t]* [-+.\d] [-+.\deE,;|\ \t]* (?= \#(?! N/A | [A-Z/0]+[!?] ) )  # a row of numbers
    | [ \t]* [-+.\d] [^\#"]* [^\s,;] (?= [ \t]+ \# [ \t]+ [^\W\d] )  # a row with a label; but "Team # 2" is one
    """,
    re.VERBOSE,
)
_MISSING_SPELLINGS = ["", "NA", "N/A", "NaN", "nan", "?"]  # the commonest, which the parser takes at full speed
# From 3.1 on, pandas rounds every number correctly without being asked.
_PRECISELY = {"float_precision": "round_trip"} if tuple(map(int, pd.__version__.split(".")[:2])) < (3, 1) else {}


@dataclass(frozen=True)
class _Text:
    name: str
    source: Path | bytes  # in UTF-8. pandas reads a file on all cores, and bytes on one.
    lines: list[str]  # the first few
    separator: str = ","

    def parse(self, width: int, **options: Any) -> pd.DataFrame:
        """Blank lines stay, so that a row's position gives its number."""
        is_padded = self.separator not in " \t" and any(f"{self.separator} " in line for line in self.lines)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", pd.errors.DtypeWarning)  # a column may be part numbers, part text
            return pd.read_csv(
                self.source if isinstance(self.source, Path) else io.BytesIO(self.source),
                sep=r"\s+" if self.separator == " " else self.separator,
                header=None,
                names=range(width),
                index_col=False,
                compression=None,
                skip_blank_lines=False,
                skipinitialspace=is_padded,
                keep_default_na=False,
                low_memory=width <= 2000,  # it reads a few rows at a time, with a cost for each column of each
                **_PRECISELY,
                **options,
            )

    def head(self) -> list[Row]:
        width = 1 + max(
            len(line.split()) if self.separator == " " else line.count(self.separator) for line in self.lines
        )
        check_size(self.name, 1, width)
        cells = self.parse(width, nrows=len(self.lines), dtype=object, na_filter=False).to_numpy()
        return [[cell.strip(PADDING) for cell in row] for row in cells.tolist()]


def read_text(name: str, path: Path, settings: TableFile) -> Sheet:
    rows = count_lines(path) if _may_pass_a_limit(path) else 0
    check_size(name, rows, 1)
    text, remarks, commented_header = _opened(name, path, settings.encoding)
    text = replace(text, separator=_separator(text, settings.separator))
    try:
        head = text.head()
        found = _layout(text, head, commented_header, settings.header)
        check_size(name, rows, found.width)
        return _body(text, head, found, settings).saying(*remarks)
    except pd.errors.ParserError as error:
        if ragged := re.search(r"Expected (\d+) fields in line (\d+), saw (\d+)", str(error)):
            raise layout.ragged(name, int(ragged[2]), int(ragged[3]), int(ragged[1])) from None
        if quote := re.search(r"EOF inside string starting at row (\d+)", str(error)):
            raise Refusal(f"{name}, row {int(quote[1]) + 1}: a quote is never closed.") from None
        raise Refusal(f"{name} cannot be read as a table: {error}") from None


def _may_pass_a_limit(path: Path) -> bool:
    """Whether counting the lines is worth its time. A file for which it is not cannot fill the memory."""
    with path.open("rb") as file:
        block, size = file.read(2**20), path.stat().st_size
    return size > MAX_CELLS or block.count(b"\n") * size > len(block) * MAX_SAMPLES // 2


def _opened(name: str, path: Path, encoding: str | None) -> tuple[_Text, list[str], str]:
    """The text without its comments, what to say of it, and the last comment above its first row."""
    whole, encoding = decoded(path, encoding, name)
    remarks = [] if encoding == "utf-8" else [f"read as {encoding} (dataset.encoding gives another)"]
    text, comments = _without_comments(whole)
    lines = _first_lines(text)
    if not any(line.strip() for line in lines):
        raise Refusal(f"{name} is empty{', but for comments' if comments else ''}.")
    if comments:
        remarks.append(f"{counted(comments, 'comment')} skipped")
    leading = next(at for at, line in enumerate(lines) if line.strip())
    above = [line for line in _first_lines(whole)[:leading] if line.strip()]
    source = path if encoding == "utf-8" and not comments else text.encode()
    return _Text(name, source, lines), remarks, above[-1].lstrip("#%/ \t") if above else ""


def _may_have_comments(text: str) -> bool:
    return "#" in text or "%" in text or "/" in text


def _without_comments(text: str) -> tuple[str, int]:
    """With every line in its place; and how many comments there were."""
    if not _may_have_comments(text):
        return text, 0
    lines, count, in_quotes = io.StringIO(text, newline=None).readlines(), 0, False
    for at, line in enumerate(lines):
        if not in_quotes and _may_have_comments(line) and (row := _BEFORE_COMMENT.match(line)):
            lines[at], count = row[0] + "\n", count + 1
        elif line.count('"') % 2:
            in_quotes = not in_quotes
    return "".join(lines), count


def _first_lines(text: str) -> list[str]:
    """Enough to hold HEAD that are not blank, or fewer if they are very long."""
    lines: list[str] = []
    filled = 0
    for match in re.finditer(r"([^\r\n]*)(\r\n?|\n|$)", text):
        lines.append(match[1])
        filled += bool(match[1].strip())
        if filled == HEAD or (filled > 8 and match.end() > 2**20) or len(lines) > 100 * HEAD:
            break
    return lines


def _separator(text: _Text, given: str | None) -> str:
    """The one that parts most lines, and leaves the fewest cells that hold several numbers."""
    if given:
        return SEPARATORS.get(given, given)
    lines = [re.sub(r'"[^"]*"', "0", row[0]) for row in layout.typical([[line.strip(" ")] for line in text.lines])[:20]]
    muddle = {}
    for separator in SEPARATORS.values():
        rows = [line.split(None if separator == " " else separator)[:100] for line in lines]
        cells = [cell.strip() for cell in itertools.chain(*rows)]
        if 2 * sum(any(row[1:]) for row in rows) >= len(rows) and any(map(_is_value, cells)):
            muddle[separator] = sum(map(_holds_several, cells)) / len(cells)
    chosen = min(muddle, key=muddle.__getitem__, default=",")
    grouped = re.search(r"(?<![^\t])\d{1,3}( \d{3})+(?![^\t])", lines[0])
    if chosen == "\t" and grouped and len({len(line.split()) for line in lines}) == 1:
        raise Refusal(
            f"{text.name}: {grouped[0]!r} could be one number or several. "
            "Set dataset.separator=tab or dataset.separator=space."
        )
    return chosen


def _is_value(cell: str) -> bool:
    return numbers.is_number(cell) or numbers.is_flag(cell)


def _holds_several(cell: str) -> bool:
    parts = re.split(r"[\s,;|]+", cell)
    values = sum(map(_is_value, parts))
    return not _is_value(cell) and (values > 1 or (values == 1 and bool(re.search(r"[\t,;|]", cell))))


def _layout(text: _Text, head: list[Row], comment: str, header: bool | None) -> layout.Layout:
    """Names may also stand in a comment, as numpy.savetxt writes them, or hold spaces above aligned columns."""
    is_spaced = text.separator == " "
    found = layout.find_layout(text.name, head, header, is_spaced)
    if header is False or (found.names is not None and not found.names_pass_for_a_sample):
        return found
    first = found.first - found.names_pass_for_a_sample
    splits = [comment.split(None if is_spaced else text.separator)]
    if is_spaced:
        above = [line.strip() for line in text.lines[:first] if line.strip()]
        splits += [re.split(r"\s{2,}|\t", line) for line in (*above[-1:], comment)]
    for names in ([name.strip(PADDING) for name in split] for split in splits):
        if len(names) == found.width and all(names) and not any(map(numbers.is_number, names)):
            return replace(found, names=names, first=first, has_loose_names=header is None)
    return found


def _decimal_mark(name: str, rows: list[Row], found: layout.Layout) -> str | None:
    def place(j: int, at: int) -> str:
        return f"{name}, row {found.first + at + 1}, column {j + 1}: {rows[at][j]!r}"

    cells = {j: pa.array([row[j] for row in rows], pa.string()) for j in found.numeric[:100]}
    return numbers.decimal_mark(cells, place)[0]


def _body(text: _Text, head: list[Row], found: layout.Layout, settings: TableFile) -> Sheet:
    rows = head[found.first :]
    lines = text.lines[found.first :]
    width = max(found.width, len(found.names or ()), *map(layout.extent, rows), 1)
    if text.separator != " ":  # room for separators at the end of a line
        width = max(width, *(re.sub(r'"[^"]*"', "", line).count(text.separator) + 1 for line in lines), 1)
    decimal = settings.decimal or _decimal_mark(text.name, rows, found)
    missing: Any = _MISSING_SPELLINGS
    if worded := set(range(found.width)) - set(found.numeric):  # there, NA may be a class
        missing = {j: [""] if j in worded else _MISSING_SPELLINGS for j in range(width)}
    may_have_commas = (decimal, text.separator) in ((None, ";"), ("comma", ","))  # so 1.234 must stay as written
    body = text.parse(
        width,
        skiprows=found.first,
        decimal="," if decimal == "comma" and text.separator != "," else ".",
        dtype=str if may_have_commas or settings.keeps_text else None,
        na_values=missing,
    )
    return layout.sheet_of(text.name, body, found, settings.header, decimal)
