import shutil

import pytest
from helpers import BARE, arguments_of, cli, one_run, write

from perceptron_exp import load
from perceptron_exp.datasets.build import read_table
from perceptron_exp.errors import Refusal
from perceptron_exp.settings import DatasetSettings

CLEAN = "size,mass,kind\n1.5,60.25,cat\n-0.75,1280.5,dog\n2,3,cat\n0.1,45,dog\n"
ROWS = CLEAN.partition("\n")[2]
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")


def read(content, **settings):
    return read_table(DatasetSettings("csv", path=str(write("t.csv", content)), **settings))


def indexed(header):
    return header + "".join(f"{number},{row}\n" for number, row in enumerate(ROWS.split()))


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        ROWS.rstrip(),
        EUROPEAN,
        EUROPEAN.partition("\n")[2],
        EUROPEAN.replace("1280", "1.280"),
        EUROPEAN.replace("1280", "1\u00a0280"),
        EUROPEAN.replace(";", "\t"),
        CLEAN.replace(",", ";"),
        CLEAN.replace("1280.5", '"1,280.5"'),
        "\n".join(",".join(f'"{cell}"' for cell in row.split(";")) for row in EUROPEAN.split()),
        CLEAN.replace(",", " , "),
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace("\n", "\r\n\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("dog\n", "dog\n,,\n \n"),
        CLEAN.replace("45,dog", "45, DOG ").replace("-", "\N{MINUS SIGN}").replace("\n2,", "\n+2e0,"),
        "Pets, weighed in spring\n\n" + CLEAN,
        "sep=;\nPets;;\n;;\n" + EUROPEAN,
        "Pets\n" + ROWS,
        "Pets,in spring,by weight\n\n" + CLEAN,
        CLEAN.replace("cat", "-").replace("dog", "+"),
        "# " + CLEAN,
        "".join(f",{row}\n" for row in CLEAN.split()),
        indexed(",size,mass,kind\n"),
        indexed("Unnamed: 0,size,mass,kind\n"),
        indexed("ID,size,mass,kind\n"),
        indexed("size,mass,kind\n"),
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        EUROPEAN.replace("size", "Größe").encode("cp1252"),
        CLEAN.replace("cat", "кошка").replace("dog", "собака").encode("cp1251"),
        *(
            CLEAN.replace("cat", a).replace("dog", b)
            for a, b in (("0", "1"), ("-1", "+1"), ("1", "2.0"), ("no", "Yes"))
        ),
    ],
)
def test_every_way_of_saving_gives_the_same_table(content):
    dataset = read(content)
    assert dataset.x[0].tolist() == [[1.5, 60.25], [-0.75, 1280.5], [2, 3], [0.1, 45]]
    assert dataset.targets[0].tolist() == [[False, True, False, True]]


def test_accents_survive_and_truth_values_are_numbers():
    dataset = read("größe,b,kind\nTRUE,0,café\nfalse,1,cafe\u0301\nTRUE,1,thé\n")
    assert (dataset.features[0], dataset.classes, dataset.x[0, :, 0].tolist()) == ("größe", ("café", "thé"), [1, 0, 1])


@pytest.mark.parametrize(
    ("content", "message", "cure"),
    [
        (CLEAN.replace("2,3", "2,"), "row 4, column mass: a blank cell.*dataset.missing=drop", {"missing": "drop"}),
        ("Title\n\n" + CLEAN.replace("45,dog", "45,NA"), "row 7, column kind: 'NA'.*missing=drop", {"missing": "drop"}),
        (",,cat\n" + ROWS, "row 1, column 1", {"missing": "drop"}),
        (CLEAN.replace("2,3", "2,3kg"), "row 4, column mass: '3kg' is not a number", {"features": ["size"]}),
        (CLEAN.replace("2,3", "2,inf"), "row 4, column mass: 'inf'", None),
        ("kind,a,b\ncat,1,0\ndog,2,1\n", "row 2, column kind.*dataset.target", {"target": " KIND "}),
        ("y,a,b\n0,1,0.5\n1,2,1.5\n1,3,2.5\n", "column b holds measurements.*dataset.target", {"target": "1"}),
        ("a;y\n1,234;0\n2,500;1\n", "row 2, column a: '1,234'.*dataset.decimal", {"decimal": "comma"}),
        ("a;y\n1.234;0\n12;1\n", "row 2, column a: '1.234'.*dataset.decimal", {"decimal": "point"}),
        ("a;y\n1,5;0\n2.5;1\n", "row 2.*decimal comma.*row 3", None),
        ("0,1,2\n" + ROWS, "row 1.*dataset.header", {"header": True}),
        ("2019,2020,kind\n" + ROWS, "row 1.*dataset.header", {"header": True}),
        (",b,y\n5,0,0\n5,1,1\n7,0,1\n", "column 1 has no name.*dataset.features", {"features": ["1", "2"]}),
        (CLEAN.replace("1.5,60.25", "tall,heavy"), "row 2, column size: 'tall'", None),
        (indexed(""), "column 1 counts.*dataset.features", {"features": ["2", "3"]}),
        (CLEAN + "1,2,3,dog\n", "row 6 has 4 cells", None),
        (CLEAN.replace("3,cat", '3,"cat'), "row 4: a quote is never closed", None),
        (CLEAN.replace("dog", "cat"), "the one label cat", {"positive": "cat"}),
        ("a,b,y\n", "no rows", None),
        ("", "is empty", None),
        ("1 2 0\n3 4 1\n", "one column", None),
    ],
)
def test_what_is_wrong_or_ambiguous_is_named_with_its_cure(content, message, cure):
    with pytest.raises(Refusal, match=message):
        read(content)
    if cure:
        assert read(content, **cure).train >= 2


def test_unknown_columns_and_labels_are_named():
    with pytest.raises(Refusal, match=r"dataset\.target.*Did you mean kind"):
        read(CLEAN, target="knd")
    with pytest.raises(Refusal, match=r"dataset\.positive=cow.*cat, dog"):
        read(CLEAN, positive="cow")


def test_a_file_past_the_limit_is_refused_unread():
    with write("big.csv", "").open("wb") as file:
        file.truncate(3 * 10**9)
    with pytest.raises(Refusal, match="past the limit of 2 GB"):
        read_table(DatasetSettings("csv", path="big.csv"))


def test_decimals_stay_exact_and_many_labels_train_a_layer():
    write("t.csv", "a;b;y\n0,7;0,1;x\n0,1;0,9;y\n-0,3;0,2;z\n")
    run = one_run(dataset="csv", dataset_path="t.csv", max_epochs=1000)
    assert (run["exact"], run["errors"], len(run["thresholds"])) == (True, 0, 3)


@pytest.mark.parametrize("name", ["оценки (1).csv", "a,b [2]=${x}.csv"])
def test_a_path_works_as_typed_and_its_data_travels_with_the_folder(name):
    write(name, CLEAN + "5,NA,dog\n")
    printed = cli("dataset=csv", f"dataset.path={name}", "dataset.missing=drop", *BARE).stdout
    assert "4 rows (1 incomplete dropped); 2 features (size, mass); target kind; positive class dog" in printed
    assert "dataset.standardize=true" in printed
    weights = load().runs["weights"][0].tolist()
    shutil.move(load().folder, "moved")
    write(name, "").unlink()
    cli("verify", "moved")
    repeat = cli("show", "moved").stdout.partition("Repeat it: ")[2].splitlines()[0]
    assert one_run(*arguments_of(repeat))["weights"] == weights


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_a_large_file_with_a_late_accent_and_a_late_gap(encoding):
    rows = "".join(f"{number}.5,1,tea\n" for number in range(150_000))
    dataset = read(f"a,b,y\n{rows}1.5,,tea\n2.5,3,café\n".encode(encoding), missing="drop")
    assert (dataset.classes, dataset.train, dataset.x[0, -1].tolist()) == (("café", "tea"), 150_001, [2.5, 3])
