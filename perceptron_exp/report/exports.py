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
from perceptron_exp.report.summary import Overview, summarize
from perceptron_exp.report.wording import summary_names
from perceptron_exp.sweeps.store import MOST_CSV_RUNS, Sweep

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


def for_csv(table: pa.Table) -> pa.Table:
    """With plain text, and a leading quote on any that a spreadsheet would run."""
    for index, field in enumerate(table.schema):
        if pa.types.is_dictionary(field.type):
            column = table[index].combine_chunks()
            formula = pc.and_(
                pc.match_substring_regex(column.dictionary, tables.FORMULA),
                pc.invert(pc.match_substring_regex(column.dictionary, r"^[+-]?[0-9.]+$")),
            )
            safe = pc.if_else(formula, pc.binary_join_element_wise("'", column.dictionary, ""), column.dictionary)
            table = table.set_column(index, field.name, safe.take(column.indices))
    return table


@contextmanager
def _csv_file(path: Path) -> Iterator[Callable[[pa.Table], None]]:
    with replacing(path) as draft, draft.open("wb") as file:
        yield lambda table: pyarrow.csv.write_csv(table, file, pyarrow.csv.WriteOptions(include_header=not file.tell()))


def write_summary(sweep: Sweep) -> Overview:
    with _csv_file(sweep.folder / "summary.csv") as write:
        return summarize(sweep, lambda rows: write(for_csv(rows)))


def runs_for_csv(sweep: Sweep) -> Iterator[pa.Table]:
    """The parts, with a column for each weight."""
    shape = np.max([widest(sweep.read(chunk, ["weights", "thresholds"])) for chunk in sweep.chunks], axis=0)
    for chunk in sweep.chunks:
        table = for_csv(sweep.read(chunk))
        kept = {name: table[name] for name in table.column_names if name not in ("weights", "thresholds")}
        yield pa.table(kept | weight_columns(table, *shape))


def write_runs(sweep: Sweep) -> None:
    if sweep.plan.size <= MOST_CSV_RUNS:
        with _csv_file(sweep.folder / "runs.csv") as write:
            for table in runs_for_csv(sweep):
                write(table)


def paper_tables(sweep: Sweep, overview: Overview) -> dict[str, str]:
    """The texts of summary.md and summary.tex."""
    rows = overview.rows.slice(0, MOST_PAPER_ROWS).to_pylist()
    cells, texts = tables.summary_cells(rows, summary_names(sweep.plan)), {}
    for style, comment in (("md", "\n{}\n"), ("tex", "% {}\n")):
        text = "".join(tables.render([cells], style))
        if len(rows) < sweep.plan.settings_count:
            text += comment.format(f"{len(rows):,} of {sweep.plan.settings_count:,} settings; summary.csv has all.")
        texts[f"summary.{style}"] = text
    return texts


def write_paper_tables(sweep: Sweep, overview: Overview) -> None:
    for name, text in paper_tables(sweep, overview).items():
        write_text(sweep.folder / name, text)
