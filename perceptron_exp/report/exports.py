"""The tables that a sweep folder holds beside its Parquet parts."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from perceptron_exp.files import replacing, write_text
from perceptron_exp.report import tables
from perceptron_exp.report.summary import KEPT, Overview, summarize
from perceptron_exp.report.wording import summary_names
from perceptron_exp.sweeps.columns import THEORY
from perceptron_exp.sweeps.store import Sweep

MOST_CSV_RUNS = 100_000
MOST_PAPER_ROWS = 1_000


def weight_columns(table: pa.Table, inputs: int, neurons: int) -> dict[str, pa.Array]:
    """w1, w2, ..., neuron by neuron, then the thresholds; null where a run has fewer."""
    spread = {}
    thresholds = [f"threshold{k + 1}" for k in range(neurons)] if neurons > 1 else ["threshold"]
    for source, names in (("weights", [f"w{j + 1}" for j in range(inputs)]), ("thresholds", thresholds)):
        lists = table[source].combine_chunks()
        offsets, values = lists.offsets.to_numpy(), lists.values.to_numpy()
        for j, name in enumerate(names):
            at = offsets[:-1] + j
            spread[name] = pa.array(values[np.minimum(at, len(values) - 1)], mask=at >= offsets[1:])
    return spread


def widest(table: pa.Table) -> tuple[int, int]:
    weights, thresholds = (pc.max(pc.list_value_length(table[name])).as_py() or 0 for name in ("weights", "thresholds"))
    return weights, thresholds


@contextmanager
def _csv_file(path: Path) -> Iterator[Callable[[pa.Table], None]]:
    def write(table: pa.Table) -> None:
        for index, field in enumerate(table.schema):
            if pa.types.is_dictionary(field.type):
                column = table[index].combine_chunks()
                formula = pc.and_(
                    pc.match_substring_regex(column.dictionary, tables.FORMULA),
                    pc.invert(pc.match_substring_regex(column.dictionary, r"^[+-]?[0-9.]+$")),
                )
                safe = pc.if_else(formula, pc.binary_join_element_wise("'", column.dictionary, ""), column.dictionary)
                table = table.set_column(index, field.name, safe.take(column.indices))
        pyarrow.csv.write_csv(table, file, pyarrow.csv.WriteOptions(include_header=not file.tell()))

    with replacing(path) as draft, draft.open("wb") as file:
        yield write


def write_summary(sweep: Sweep) -> Overview:
    with _csv_file(sweep.folder / "summary.csv") as write:
        return summarize(sweep, write)


def _runs_with_weights(sweep: Sweep) -> Iterator[pa.Table]:
    shape = np.max([widest(sweep.read(chunk, ["weights", "thresholds"])) for chunk in sweep.chunks], axis=0)
    for chunk in sweep.chunks:
        table = sweep.read(chunk)
        kept = {name: table[name] for name in table.column_names if name not in ("weights", "thresholds")}
        yield pa.table(kept | weight_columns(table, *shape))


def write_runs(sweep: Sweep) -> None:
    if sweep.plan.size <= MOST_CSV_RUNS:
        with _csv_file(sweep.folder / "runs.csv") as write:
            for table in _runs_with_weights(sweep):
                write(table)


def csv_differences(sweep: Sweep) -> list[str]:
    """Where runs.csv or summary.csv no longer has the numbers of the parts."""
    found = []
    if (path := sweep.folder / "runs.csv").exists():
        found += _differences(path, pa.concat_tables(_runs_with_weights(sweep)), "run")
    if (path := sweep.folder / "summary.csv").exists() and sweep.plan.settings_count <= KEPT:
        found += _differences(path, summarize(sweep).rows, "setting")
    return found


def _differences(path: Path, true: pa.Table, row: str) -> list[str]:
    numeric = {f.name: f.type for f in true.schema if not pa.types.is_dictionary(f.type) and f.name not in THEORY}
    options = pyarrow.csv.ConvertOptions(column_types=numeric, include_columns=list(numeric))
    try:
        saved = pyarrow.csv.read_csv(path, pyarrow.csv.ReadOptions(block_size=2**26), convert_options=options)
    except (pa.ArrowInvalid, KeyError):
        return [f"{path.name} cannot be read as it was written"]
    if len(saved) != len(true):
        return [f"{path.name} has {len(saved):,} rows, not {len(true):,}"]
    changed = [name for name in numeric if not saved[name].equals(true[name])]
    firsts = [pc.index(pc.equal(saved[name], true[name]).fill_null(False), False).as_py() for name in changed]
    return [f"{row} {first}: {name} in {path.name} is not the stored value" for name, first in zip(changed, firsts)]


def write_paper_tables(sweep: Sweep, overview: Overview) -> None:
    rows = overview.rows.slice(0, MOST_PAPER_ROWS).to_pylist()
    cells = tables.summary_cells(rows, summary_names(sweep.plan))
    for style, comment in (("md", "\n{}\n"), ("tex", "% {}\n")):
        text = "".join(tables.render([cells], style))
        if len(rows) < sweep.plan.settings_count:
            text += comment.format(f"{len(rows):,} of {sweep.plan.settings_count:,} settings; summary.csv has all.")
        write_text(sweep.folder / f"summary.{style}", text)
