import gzip
import re
import shutil

import pytest
from helpers import BARE, arguments_of, cli, one_run, write

from perceptron_exp import load
from perceptron_exp.datasets.table_file import TableFile
from perceptron_exp.errors import Refusal

CLEAN = "size,mass,kind\n1.5,60.25,cat\n-0.75,1280.5,dog\n2,3,cat\n0.1,45,dog\n"
ROWS = CLEAN.partition("\n")[2]
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")
BITS = "1,0,1,1\n-1,1,1,0\n1,1,0,0\n-1,0,0,1\n"


def read(content, **settings):
    return TableFile(kind="csv", path=str(write("t.csv", content)), **settings).read()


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
        CLEAN.replace(",", " "),
        CLEAN.replace(",", "|"),
        EUROPEAN.replace(";", "  "),
        re.sub(r",(?=[a-z]+$)", "\t", ROWS, flags=re.MULTILINE).replace(",", " "),
        "".join("".join(cell.rjust(10) for cell in row.split(",")) + "  \n" for row in CLEAN.split()),
        "Weights of four pets in spring\n" + CLEAN.replace(",", " "),
        CLEAN.replace(",", " ").replace("cat", '"big cat"'),
        CLEAN.replace(",", "\t").replace("cat", "class 1").replace("dog", "class 2"),
        CLEAN.replace("cat", "Team # 1").replace("dog", "Team # 2"),
        ROWS.replace("cat\n", "0  # first, and best\n").replace("dog", "1"),
        "# Pets\n# weighed in spring\n" + CLEAN.replace("cat\n", "cat # asleep\n% 9,9,bird\n") + "// the end",
        "4 2\n" + ROWS.replace(",", " "),
        "4\n" + CLEAN,
        CLEAN + "Total,1388.75,\n",
        CLEAN + "2.85,1388.75,Total\n\nSource: the vet\n",
        CLEAN.replace("kind", "dog"),
        indexed("pet_id,size,mass,kind\n"),
        indexed("No.,size,mass,kind\n"),
        indexed("#,size,mass,kind\n"),
        indexed(",0,1,0\n"),
        "".join(f"{row},{key}\n" for row, key in zip(CLEAN.split(), ("PetId", "a7", "b2", "c4", "d1"))),
        *(
            "".join(
                f"{kind},{a},{b}\n" for a, b, kind in (row.split(",") for row in CLEAN.replace("kind", name).split())
            )
            for name in ("Label", "class", "target", "y")
        ),
        "".join(f"{a},{kind},{b}\n" for a, b, kind in (row.split(",") for row in CLEAN.split())),
        CLEAN.replace("\n", ",seen\n"),
        CLEAN.replace("size,mass", "x,y"),
        CLEAN.replace("cat", "N", 1).replace("cat", "no").replace("dog", "Y", 1).replace("dog", "yes"),
        "# two class data\n" + ROWS.replace(",", " "),
        "kind  body size  body mass\n" + "".join(f"{c} {a} {b}\n" for a, b, c in (r.split(",") for r in ROWS.split())),
        CLEAN.replace("mass", "Room # used"),
        CLEAN.replace("mass", '"mass,\n% of usual"'),
        ("# Pets\n" + CLEAN).replace("\n", "\r"),
        CLEAN.replace("cat", "Team 1 #a").replace("dog", "Team 1 #b"),
        indexed("#ID,size,mass,kind\n"),
        ",0,1,2\n" + "".join(f"{number},{row}\n" for number, row in zip((3, 0, 2, 1), ROWS.split())),
        ROWS.replace("cat", "0;").replace("dog", "1;").rstrip(";\n"),
        CLEAN.replace("\n", ",,,\n").replace("cat,,,", "cat,,rate,0.1", 1),
        CLEAN.replace("cat", "0").replace("dog", "1") + "\n2.85,1388.75,2\n",
        gzip.compress(CLEAN.encode(), mtime=0),  # a timestamp would give each worker another test id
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
        (
            CLEAN.replace("2,3", "2,"),
            "row 4, column mass: a blank or NA cell.*dataset.missing=drop",
            {"missing": "drop"},
        ),
        ("Title\n\n" + CLEAN.replace("45,dog", "45,NA"), "row 7, column kind: 'NA'.*missing=drop", {"missing": "drop"}),
        (",,cat\n" + ROWS, "row 1, column 1", {"missing": "drop"}),
        (CLEAN.replace("2,3", "2,3kg"), "row 4, column mass: '3kg' is not a number", {"features": ["size"]}),
        (CLEAN.replace("2,3", "2,inf"), "row 4, column mass: 'inf'", None),
        (CLEAN.replace("\n", ",x\n").replace("dog", "cat"), "column x has the one label x", None),
        ("# Target function AND\n0 0 0\n0 1 0\n1 0 0\n1 1 1\n", "any of the columns Target, AND", {"target": "3"}),
        ("class,age,lived\n3,22,0\n1,38,1\n3,26,1\n2,35,0\n", "any of the columns class, lived", {"target": "lived"}),
        ("x1,y1,y2\n0,0,1\n1,1,0\n", "y1 and y2 both look like labels", {"target": "y2"}),
        ("0,1,y\n" + "0.5,1.5,0\n2.5,0.5,1\n" * 3, "row 1.*dataset.header", {"header": True}),
        ("0,1,0\n" + "0.5,1.5,0\n2.5,0.5,1\n" * 3, "row 1.*dataset.header", {"header": True}),
        ("4 2 1\n0 0 0\n0 1 0\n1 0 0\n1 1 1\n", "row 1.*dataset.header", {"header": True}),
        ("4,7,\n1,2,0\n5,1,0\n3,4,1\n9,5,1\n", "row 1, column 3.*missing value", {"missing": "drop"}),
        (
            "713204,M,1.5\n713519,M,2.5\n8210426,B,1\n810653,B,3.5\n",
            r"long numbers.*features=\[3\]",
            {"features": ["3"]},
        ),
        ("kind,a,b\ncat,1,0\ndog,2,1\n", "row 2, column kind.*dataset.target", {"target": " KIND "}),
        ("a,b,c\n0.1,1,0.5\n1,2,1.5\n2,3,2.5\n", "column c holds measurements.*dataset.target", {"target": "2"}),
        ("4,0,90,0\n9,70,0,0\n4,0,80,0\n9,60,5,0\n", "column 1 looks more like.*dataset.target", {"target": "1"}),
        ("4,0,3\n9,70,0\n4,0,8\n9,60,0\n4,1,3\n9,2,8\n", "column 1 looks more like", {"target": "1"}),
        (BITS, "column 1 looks more like.*dataset.target", {"target": "1"}),
        ("".join(f"{k}.5,{k % 2},{60 + 3 * k}\n" for k in range(12)), "column 3 holds measurements", {"target": "2"}),
        ("0.5,1,0\n1.5,2,0\n2.5,1,0\n", "column 3 has the one label 0", {"target": "2"}),
        ("class,target,a\n0,1,0.5\n1,0,1.5\n", "any of the columns class, target", {"target": "class"}),
        ("2019,2020,2021\n" + ROWS.replace("cat", "0").replace("dog", "1"), "row 1.*dataset.header", {"header": True}),
        ("4 2 1\n" + ROWS.replace(",", " ").replace("cat", "0").replace("dog", "1"), "row 1.*header", {"header": True}),
        (CLEAN.replace("kind\n", "kind\n-,-,bird\n"), "row 2, column size: '-' is a missing", {"missing": "drop"}),
        (CLEAN.replace("kind\n", "kind\ncm,cm,pet\n"), "row 2, column size: 'cm' is not a number", None),
        ("owner_id,a,y\n7,0.5,0\n7,1.5,1\n8,1,1\n", "owner_id is named like an id, yet repeats", {"features": ["a"]}),
        ("day,a,y\n" + "".join(f"{k},0.5,{k % 2}\n" for k in range(1, 21)), "day counts 1, 2", {"features": ["a"]}),
        ("120 340\t0\n510 220\t1\n", "'510 220' could be one number or several", {"separator": "space"}),
        ("a,region\n1,EU\n2,NA\n3,AS\n", "'NA' could be a class or a missing", {"classes": ["EU", "NA"]}),
        (CLEAN.encode("utf-16-le"), "not text, or is UTF-16 without", {"encoding": "utf-16-le"}),
        ("a:b:y\n1:2:0\n3:4:1\n", "one column.*dataset.separator", {"separator": ":"}),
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
        ("# nothing\n", "is empty, but for comments", None),
    ],
)
def test_what_is_wrong_or_ambiguous_is_named_with_its_cure(content, message, cure):
    with pytest.raises(Refusal, match=message):
        read(content)
    if cure:
        assert read(content, **cure).train >= 2


def test_a_measurement_is_kept_whatever_its_name_and_y_and_n_are_numbers():
    assert read("NO2,NO,id,smog\n0.1,0.6,0.5,0\n0.6,0.5,0.25,1\n0.2,0.9,2,1\n").features == ("NO2", "NO", "id")
    assert read("NO,a,smog\n40,0.6,0\n12,0.5,1\n77,0.9,1\n").features == ("NO", "a")
    votes = read("y,n,buy\nn,n,skip\nY,y,buy\n", positive="skip")
    assert (votes.x[0].tolist(), votes.targets.ravel().tolist()) == ([[1, 0], [0, 0], [1, 1]], [0, 1, 0])


@pytest.mark.parametrize(
    ("content", "settings", "target", "rows"),
    [
        ("x,y,colour\n1,1,0\n2,1,1\n1,2,2\n2,2,2\n", {}, "colour", 4),
        ("across,y,hit\n0.5,1,0\n1.5,2,0\n2.5,1,1\n3.5,2,1\n", {}, "hit", 4),
        ("label,p1,p2\n3,0,1\n7,1,0\n3,1,1\n7,0,0\n", {}, "label", 4),
        ("0,0,0\n0,1,1\n1,0,2\n1,1,3\n", {}, "column 3", 4),
        ("N,T,Y\nyes,yes,yes\nyes,no,no\nno,yes,no\n", {}, "Y", 3),
        ("X,Y,F\nT,T,T\nT,F,F\nF,T,F\n", {}, "F", 3),
        ("# a b out\n0 0 0\n0 1 0\n1 1 1\n", {"header": True}, "out", 3),
    ],
)
def test_small_tables_of_whole_numbers_keep_their_rows_and_their_target(content, settings, target, rows):
    dataset = read(content, **settings)
    assert f"target {target};" in dataset.about and dataset.train == rows


def test_a_region_named_na_is_never_dropped_in_silence():
    regions = "a,region\n1,Europe\n2,NA\n3,Asia\n4,NA\n5,\n"
    with pytest.raises(Refusal, match=r"dataset.classes=\[Europe,Asia,NA\]"):
        read(regions, missing="drop")
    assert read(regions, classes=["Europe", "Asia", "NA"]).classes == ("Asia", "Europe", "NA")
    assert read(regions, classes=["europe", "asia"]).rows.tolist() == [[1, 3]]
    assert read(regions, positive="NA", missing="drop").targets.ravel().tolist() == [0, 1, 0, 1]


def test_the_console_says_what_was_decided():
    table = "4\nNr,Größe,label,b\n1,0.5,0,1 # first\n2,1.5,1,2\n3,1,0,3\n4,2,1,1\nSum,5,2,7\n"
    assert read(table.encode("cp1252")).about == (
        "Read t.csv: 4 rows; 2 features (Größe, b); column Nr skipped as an id; target label; "
        "positive class 1, against 0; 1 row above the table skipped; the footer from row 7 (Sum) skipped; "
        "read as windows-1252 (dataset.encoding gives another); 1 comment skipped."
    )
    assert "row 1 skipped as counts" in read("4 2\n" + ROWS.replace(",", " ")).about


def test_other_code_pages_are_named_by_the_user():
    content = CLEAN.replace("cat", "кошка").replace("dog", "собака").encode("cp1251")
    assert read(content, encoding="cp1251").classes == ("кошка", "собака")
    with pytest.raises(Refusal, match=r"not in dataset\.encoding=utf-8"):
        read(content, encoding="utf-8")


def test_unknown_columns_and_labels_are_named():
    with pytest.raises(Refusal, match=r"dataset\.target.*Did you mean kind"):
        read(CLEAN, target="knd")
    with pytest.raises(Refusal, match=r"dataset\.positive=cow.*cat, dog"):
        read(CLEAN, positive="cow")


def test_a_file_past_the_limit_is_refused_unread():
    with write("big.csv", "").open("wb") as file:
        file.truncate(3 * 10**9)
    with pytest.raises(Refusal, match="past the limit of 2 GB"):
        TableFile(kind="csv", path="big.csv").read()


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
