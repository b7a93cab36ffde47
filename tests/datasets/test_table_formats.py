"""Every format reaches the same table; second files; and files that unpack past the limits."""

import gzip
import pickle
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import scipy.io
from helpers import BARE, PROGRAM, bare, cli, one_run, paste, posix_only, write
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.datasets import dump_svmlight_file

from perceptron_exp import load
from perceptron_exp.datasets.table_file import TableFile
from perceptron_exp.errors import Refusal

X = np.array([[0.5, 2], [3, -0.25], [-1, 1.5], [2.5, 0]])
Y = np.array([1, -1, 1, -1])


def read(path, **settings):
    return TableFile(kind="csv", path=str(path), **settings).read()


def frame(x, y):
    return pd.DataFrame(x, columns=[f"f{j}" for j in range(x.shape[1])]).assign(kind=y)


def as_arff(path, x, y):
    attributes = "".join(f"@attribute 'f {j}' numeric\n" for j in range(x.shape[1]))
    rows = frame(x, y).to_csv(index=False, header=False)
    write(
        path,
        f"% made up\n@relation it\n{attributes}@attribute kind {{{','.join(map(str, np.unique(y)))}}}\n@data\n{rows}",
    )


def as_libsvm(path, x, y):
    rows = (
        " ".join([str(label), *(f"{j}:{v!r}" for j, v in enumerate(row, 1) if v)]) for row, label in zip(x.tolist(), y)
    )
    write(path, "\n".join(rows))


def with_labels_apart(path, x, y):
    np.savetxt(path, x)
    np.savetxt("labels.txt", y, "%d")
    return {"labels_path": "labels.txt"}


FORMS = {
    "commas.csv": lambda path, x, y: frame(x, y).to_csv(path, index=False),
    "indexed.csv": lambda path, x, y: frame(x, y).to_csv(path),
    "bare.tsv": lambda path, x, y: frame(x, y).to_csv(path, sep="\t", index=False, header=False),
    "european.csv": lambda path, x, y: (
        frame(x, y).to_csv(path, sep=";", decimal=",", index=False) or {"decimal": "comma"}
    ),
    "wide.csv": lambda path, x, y: frame(x, y).to_csv(path, index=False, encoding="utf-16"),
    "packed.csv.gz": lambda path, x, y: frame(x, y).to_csv(path, index=False),
    "savetxt.txt": lambda path, x, y: np.savetxt(path, np.c_[x, y], header=" ".join(frame(x, y))),
    "save-ascii.mat": lambda path, x, y: np.savetxt(path, np.c_[x, y], "%25.16e", "", "\r\n"),
    "aligned.dat": lambda path, x, y: frame(x, y).to_string(path, index=False, float_format=str),
    "apart.dat": with_labels_apart,
    "book.xlsx": lambda path, x, y: frame(x, y).to_excel(path, index=False, startrow=2, startcol=1),
    "book.ods": lambda path, x, y: frame(x, y).to_excel(path, index=False),
    "table.parquet": lambda path, x, y: frame(x, y).set_index(np.arange(len(y)) ** 2).to_parquet(path),
    "table.arff": as_arff,
    "table.libsvm": as_libsvm,
    "rows.mat": lambda path, x, y: scipy.io.savemat(path, {"X": x, "y": y}, do_compression=True),
    "columns.mat": lambda path, x, y: scipy.io.savemat(path, {"P": x.T, "T": y}),
    "table.npy": lambda path, x, y: np.save(path, np.c_[x, y]),
    "named.npz": lambda path, x, y: np.savez_compressed(path, X=x, y=y),
    "unnamed.npz": lambda path, x, y: np.savez(path, x, y),
}


@st.composite
def tables(draw):
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    n, inputs, classes = (
        draw(st.integers(8, 30)),
        draw(st.integers(2, 5)),
        draw(st.sampled_from([[0, 1], [-1, 1], [1, 2, 3]])),
    )
    x = rng.normal(size=(n, inputs)) * 10.0 ** rng.integers(-3, 7, inputs)
    figures = draw(st.sampled_from([3, 15, 17]))
    x = np.array([[float(f"{value:.{figures}g}") for value in row] for row in x])
    x[1:][rng.random((n - 1, inputs)) < 0.1] = 0
    return x, rng.permutation(np.resize(classes, n)), figures


@pytest.mark.parametrize("name", FORMS)
@settings(max_examples=25)
@given(table=tables())
def test_a_random_table_reads_back_the_same_from_each_form(name, table):
    x, y, figures = table
    if "book" in name and figures > 15:  # spreadsheets keep no more
        x = x.round(2)
    dataset = read(name, **FORMS[name](name, x, y) or {})
    classes = np.unique(y)
    assert dataset.x[0].tolist() == x.tolist() and dataset.classes == tuple(map(str, classes))
    assert classes[dataset.class_codes()[0]].tolist() == y.tolist()


@pytest.mark.parametrize(
    "name", ["book.xlsx", "table.parquet", "table.arff", "table.libsvm", "rows.mat", "table.npy", "named.npz"]
)
def test_without_a_suffix_or_packed_a_format_is_told_by_how_it_begins(name):
    FORMS[name](name, X, Y)
    for path in (shutil.copy(name, "plain"), write("packed.gz", gzip.compress(Path(name).read_bytes()))):
        assert read(path).x[0].tolist() == X.tolist()


@pytest.mark.parametrize(
    "name", [name for name in FORMS if name.split(".")[-1] in ("xlsx", "parquet", "npz", "npy", "gz")]
)
def test_a_file_that_is_cut_short_is_named(name):
    FORMS[name](name, X, Y)
    with pytest.raises(Refusal, match=name):
        read(write(name, Path(name).read_bytes()[:40]))


def test_the_first_sheet_is_read_and_named_unless_another_is_asked_for():
    with pd.ExcelWriter("book.xlsx") as book:
        frame(X, Y).to_excel(book, sheet_name="Spring", index=False)
        frame(X + 1, ["é", "b", "b", "é"]).astype(str).to_excel(book, sheet_name="Autumn 2", index=False)
    assert re.match(r"Read book.xlsx, sheet Spring: .*1 other sheet not read", read("book.xlsx").about)
    assert (
        read("book.xlsx", sheet="autumn 2").x[0].tolist()
        == read("book.xlsx", sheet="2").x[0].tolist()
        == (X + 1).tolist()
    )
    with pytest.raises(Refusal, match=r"no sheet Sprnig\. Did you mean Spring"):
        read("book.xlsx", sheet="Sprnig")
    with pytest.raises(Refusal, match=r"dataset\.separator does not apply to book\.xlsx"):
        read("book.xlsx", separator=";")


@pytest.mark.parametrize(
    "name", ["commas.csv", "book.xlsx", "book.ods", "table.parquet", "table.npy", "rows.mat", "table.arff"]
)
def test_missing_values_and_classes_work_alike_in_every_format(name):
    FORMS[name](name, np.r_[X, [[np.nan, 1], [1, 1], [2, 2]]], np.r_[Y, 1, 0, 0])
    if name.endswith("arff"):
        write(name, Path(name).read_text().replace("\n,1.0", "\n?,1.0"))
    with pytest.raises(Refusal, match=r"row \d, column .*missing value.*dataset\.missing=drop"):
        read(name)
    dataset = read(name, missing="drop", classes=["1", "-1"], positive="-1")
    assert dataset.x[0].tolist() == X.tolist() and dataset.targets.ravel().tolist() == (Y == -1).tolist()
    assert "4 rows (2 of other classes left out, 1 incomplete dropped)" in dataset.about


def test_arrays_are_picked_by_name_when_there_are_several():
    np.savez("all.npz", X_train=X, y_train=Y, X_test=X + 1, y_test=-Y)
    with pytest.raises(Refusal, match=r"X_train, y_train, X_test, y_test.*dataset\.sheet.*dataset\.target"):
        read("all.npz")
    assert read("all.npz", sheet="X_test", target="y_test").x[0].tolist() == (X + 1).tolist()
    scipy.io.savemat("iris.mat", {"meas": X, "species": np.array(["ab", "c", "ab", "c"], object)})
    assert read("iris.mat").classes == ("ab", "c")
    scipy.io.savemat("start.mat", {"data": np.c_[X, Y], "w0": [0, 0, 1]})
    with pytest.raises(Refusal, match="has the arrays data, w0"):
        read("start.mat")
    assert read("start.mat", sheet="data").x[0].tolist() == X.tolist()
    np.savez("layer.npz", X=X, Y=np.c_[Y > 0, Y < 0])
    assert len(one_run(dataset="arrays", dataset_path="layer.npz")["thresholds"]) == 2


@pytest.mark.parametrize(
    "labels",
    [
        "b\na\nb\na\n",
        "kind\nb\na\nb\na",
        "1 0 1 0\n",
        "b,a,b,a",
        ",y\n0,1\n1,0\n2,1\n3,0\n",
        "label,id\n1,7\n0,8\n1,9\n0,3\n",
        "class 2\nclass 1\nclass 2\nclass 1\n",
        "id,kind\n1,b\n2,a\n3,b\n4,a\n",
    ],
)
def test_labels_come_from_a_file_of_their_own(labels):
    np.savetxt("x.txt", X)
    assert read("x.txt", labels_path=str(write("y.txt", labels))).targets.ravel().tolist() == [1, 0, 1, 0]
    with pytest.raises(Refusal, match=r"y\.txt has 3 labels, and x\.txt has 4 rows"):
        read("x.txt", labels_path=str(write("y.txt", "1\n0\n1\n")))


def test_labels_are_matched_by_an_id_that_both_files_have():
    write("x.csv", "id,a,b\n1,0.5,2\n2,1.5,1\n3,2.5,4\n")
    for target in (None, "2"):
        dataset = read("x.csv", labels_path=str(write("y.csv", "id,label\n3,1\n1,0\n2,0\n")), target=target)
        assert (dataset.features, dataset.targets.ravel().tolist()) == (("a", "b"), [0, 0, 1])
    with pytest.raises(Refusal, match="both have a column id, but not the same values"):
        read("x.csv", labels_path=str(write("y.csv", "id,label\n3,1\n1,0\n9,0\n")))


def test_pandas_own_headers_are_skipped_in_both_files():
    x = np.random.default_rng(0).normal(size=(8, 2))
    pd.DataFrame(x).to_csv("x.csv", index=False)
    pd.Series([1, 0] * 4).to_csv("y.csv", index=False)
    with pytest.raises(Refusal, match=r"dataset\.header=true"):
        read("x.csv", labels_path="y.csv")
    assert read("x.csv", labels_path="y.csv", header=True).targets.ravel().tolist() == [1, 0] * 4


def test_arff_as_weka_and_keel_write_it_and_arrays_of_any_byte_order():
    head = "@relation r\n@attribute größe real\n@attribute kind {nö, 'oh yes'}\n@inputs größe\n@data\n"
    dataset = read(write("t.arff", head + "1,nö % first\n3,'oh yes'\n"))
    assert (dataset.features, dataset.classes) == (("größe",), ("nö", "oh yes"))
    np.save("big.npy", np.c_[X, Y].astype(">f4"))
    assert read("big.npy").x[0].tolist() == X.tolist()


def test_a_second_file_is_held_out_and_travels_with_the_folder():
    frame(X, Y).to_csv("train.csv", index=False)
    test = frame(np.array([[0, 3], [4, 0], [5, 1]]), [1, -1, 1])
    test[["kind", "f1", "f0"]].to_excel("test.xlsx", index=False)
    grid = {"dataset": "csv", "dataset_path": "train.csv", "dataset_standardize": True}
    alone, results = one_run(**grid), bare(**grid, dataset_test_path="test.xlsx")
    [run] = results.runs.to_dict("records")
    assert (run["weights"].tolist(), run["accuracy"], run["test_accuracy"]) == (alone["weights"], 1, 2 / 3)
    Path("test.xlsx").unlink()
    cli("verify")
    paste(cli("show").stdout.partition("Repeat it: ")[2].splitlines()[0] + " " + " ".join(BARE))
    assert load().folder != results.folder and load().runs["test_accuracy"][0] == 2 / 3


@pytest.mark.parametrize(
    ("content", "more", "message"),
    [
        ("f0,f1\n1,2\n", {}, "has 2 columns, and train.csv has 3"),
        ("f0,g,kind\n1,2,1\n", {}, "do not have the same columns: f1, g"),
        ("f0,f1,kind\n1,2,0\n", {}, "has the label 0, and train.csv, column kind has only 1, -1"),
        ("f0,f1,kind\n1,2,1\n", {"dataset_test_fraction": 0.5}, "Remove dataset.test_fraction"),
        ("f0,f1,kind\n1,2,1\n", {"dataset_classes": [1, 7]}, "7 is not a label"),
    ],
)
def test_a_second_file_that_does_not_fit_is_refused(content, more, message):
    frame(X, Y).to_csv("train.csv", index=False)
    with pytest.raises(Refusal, match=message):
        bare(dataset="csv", dataset_path="train.csv", dataset_test_path=write("test.csv", content), **more)


def test_sparse_files_line_up_by_feature_and_four_files_make_one_table():
    write("train", "+1 1:2 3:1\n-1 1:-1\n")
    dump_svmlight_file([[0, 0, 0, 7]], [1], "test", zero_based=False)
    assert read("train", test_path="test").x[0].tolist() == [[2, 0, 1, 0], [-1, 0, 0, 0], [0, 0, 0, 7]]
    for name, array in {"a": X[:2], "b": Y[:2], "c": X[2:], "d": Y[2:]}.items():
        np.save(name, array)
    dataset = read("a.npy", labels_path="b.npy", test_path="c.npy", test_labels_path="d.npy")
    assert (dataset.x[0].tolist(), dataset.test, dataset.targets.ravel().tolist()) == (X.tolist(), 2, [1, 0, 1, 0])


def test_a_glob_sweeps_files_in_counting_order():
    for name in ("10.csv", "2.csv", "a b.csv", "notes.txt"):
        write(Path("data", name), "1,0\n2,1\n")
    wanted = ["data/2.csv", "data/10.csv", "data/a b.csv"]
    assert bare("dataset=csv", "dataset.path=glob(data/*.csv)").runs["dataset.path"].tolist() == wanted
    assert bare(dataset="csv", dataset_path="glob(data/*.csv)").runs["dataset.path"].tolist() == wanted
    with pytest.raises(Refusal, match="no file matches"):
        bare("dataset=csv", "dataset.path=glob(*.tsv)")


class Trap:
    def __reduce__(self):
        return Path.touch, (Path("sprung").resolve(),)


def test_nothing_is_unpickled():
    np.save("a.npy", np.array([Trap(), Trap()]))
    np.savez("b.npz", x=np.array([Trap(), Trap()]), y=[0, 1], rows=[1, 2], about="{}")
    write("c.npy", pickle.dumps(Trap()))
    for name in ("a.npy", "b.npz", "c.npy"):
        for kind in ("csv", "arrays"):
            with pytest.raises(Refusal, match=name):
                bare(dataset=kind, dataset_path=name)
    assert not Path("sprung").exists()


def long_gzip(path):
    write(path, gzip.compress(b"0,1\n" * 2**20) * 21)


def far_cell_xlsx(path):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = 1
    book.save(path)


def repeated_cells_ods(path):
    frame(X, Y).to_excel("small.ods", index=False)
    with zipfile.ZipFile("small.ods") as small, zipfile.ZipFile(path, "w") as large:
        for member in small.namelist():
            content = small.read(member).replace(
                b"<table:table-row", b'<table:table-row table:number-rows-repeated="9999"'
            )
            large.writestr(
                member, content.replace(b"<table:table-cell", b'<table:table-cell table:number-columns-repeated="999"')
            )


def tall_parquet(path):
    pq.write_table(pa.table({"a": pa.nulls(21_000_000, pa.int8())}), path)


def tall_npz(path):
    with zipfile.ZipFile(path, "w") as archive, archive.open("x.npy", "w") as member:
        np.lib.format.write_array_header_1_0(member, {"descr": "|i1", "fortran_order": False, "shape": (10**6, 2000)})


def sparse_mat(path):
    scipy.io.savemat(path, {"X": scipy.sparse.eye(90_000, format="csc"), "y": np.ones(90_000)}, do_compression=True)


@posix_only
@pytest.mark.parametrize(
    ("name", "make"),
    [
        ("long.csv.gz", long_gzip),
        ("far.xlsx", far_cell_xlsx),
        ("repeated.ods", repeated_cells_ods),
        ("wide.libsvm", lambda path: write(path, "1 1:1\n-1 2000000000:1\n")),
        ("square.libsvm", lambda path: write(path, "1 90000:1\n-1 1:1\n" * 5000)),
        ("tall.parquet", tall_parquet),
        ("tall.npz", tall_npz),
        ("sparse.mat", sparse_mat),
    ],
)
def test_a_small_file_that_unpacks_past_a_limit_is_refused_in_little_memory(name, make):
    make(name)
    assert Path(name).stat().st_size < 500_000
    command = [*PROGRAM, "dataset=csv", f"dataset.path={name}", *BARE]
    # A process starts with its parent's peak memory, so the parent must be a small one.
    measure = "import os, subprocess, sys; print(os.wait4(subprocess.Popen(sys.argv[1:]).pid, 0)[2].ru_maxrss)"
    done = subprocess.run([sys.executable, "-c", measure, *command], capture_output=True, text=True, check=True)
    message, megabytes = done.stderr, int(done.stdout) / (2**20 if sys.platform == "darwin" else 2**10)
    assert name in message and "limit" in message and megabytes < 800
