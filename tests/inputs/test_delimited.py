import bz2
import csv
import gzip
import io
import sys
import tempfile
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from glyphfold import store
from glyphfold.errors import InputError
from glyphfold.inputs import load
from glyphfold.results import Results

SAVED = {
    "tabs": lambda t: t.to_csv(index=False, sep="\t"),
    "bars": lambda t: t.to_csv(index=False, sep="|"),
    "spaces": lambda t: t.to_csv(index=False, sep=" "),
    "old line ends": lambda t: t.to_csv(index=False, lineterminator="\r"),
    "all quoted": lambda t: t.to_csv(index=False, quoting=csv.QUOTE_ALL),
    "spaces before quotes": lambda t: t.to_csv(index=False, quoting=csv.QUOTE_ALL).replace('","', '", "'),
    "quoted decimal commas": lambda t: t.to_csv(index=False, decimal=","),
    "tabs and decimal commas": lambda t: t.to_csv(index=False, decimal=",", sep="\t"),
    "thousands points": lambda t: t.assign(seeds=t.seeds.map("{:_}".format).str.replace("_", ".")).to_csv(
        index=False, decimal=",", sep=";"
    ),
    "units in cells": lambda t: t.assign(seeds=t.seeds.map("{:,} pcs".format)).to_csv(index=False),
    "pandas index": lambda t: t.to_csv(),
    "R row names": lambda t: t.to_csv(index_label=False),
    "trailing separators": lambda t: t.to_csv(index=False, lineterminator=",\n").replace(",\n", "\n", 1),
    "comments": lambda t: (
        "# made by a logger, v2\n" + t.to_csv(index=False).replace("oak\n", "oak\n# hm\n", 1)
    ),
    "separator hint": lambda t: "sep=;\n" + t.to_csv(index=False, sep=";"),
    "export details": lambda t: "Survey\nExported,2026-03-01\nRows,60\n\n" + t.to_csv(index=False),
    "group names": lambda t: "size,,yield,place,\n" + t.to_csv(index=False),
    "units row": lambda t: t.to_csv(index=False).replace("\n", "\nm,cm,,,\n", 1),
    "total and remark": lambda t: (
        t.to_csv(index=False) + "Total,2000,15000,,\n\nSource: the forestry office\n"
    ),
    "two files joined": lambda t: t[:30].to_csv(index=False) + t[30:].to_csv(index=False),
}


@pytest.mark.parametrize("way", SAVED)
def test_every_ordinary_way_of_saving_gives_the_same_data(trees, written, assert_same, way):
    assert_same(load(written(SAVED[way](trees)), label="species"), load(trees, label="species"))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252"])
def test_encodings_are_recognised(trees, written, assert_same, encoding):
    assert_same(load(written(trees.to_csv(index=False), encoding=encoding)), load(trees))


def test_an_accent_far_down_a_file_is_decoded(written):
    path = written(["size,town", *["1.5,Paris", "2.5,Lyon"] * 30_000, "3.5,Orléans"], encoding="cp1252")
    assert load(path, label="town").labels.names == ("Lyon", "Orléans", "Paris")


def test_the_encoding_can_be_given(written):
    path = written("size,town\n1.5,Łódź\n2.5,Kraków\n", encoding="cp1250")
    assert load(path, label="town", encoding="cp1250").labels.names == ("Kraków", "Łódź")
    with pytest.raises(InputError, match="--encoding"):
        load(path, encoding="utf-8")


def test_packed_files_and_standard_input_are_read(inputs, tmp_path, monkeypatch, assert_same):
    content, expected = (inputs / "trees.csv").read_bytes(), load(inputs / "trees.csv")
    (tmp_path / "a.gz").write_bytes(gzip.compress(content))
    (tmp_path / "a.bz2").write_bytes(bz2.compress(content))
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("trees.csv", content)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(content))))
    for source in (*tmp_path.iterdir(), "-", io.StringIO(content.decode())):
        assert_same(load(source), expected)


def test_a_file_without_a_header_has_numbered_columns_of_different_units(trees, written):
    data = load(written(trees.to_csv(index=False, header=False)), label=5, ignore=["2"])
    assert ([column.name for column in data.columns], len(data), data.metric) == (
        ["1", "3", "4"],
        60,
        "robust",
    )


@pytest.mark.parametrize(
    "style", [{}, {"header": "a b c"}, {"delimiter": ",", "header": "a,b,c"}, {"fmt": "%10.5f"}]
)
def test_numpy_s_text_files_are_read(tmp_path, style):
    values = np.random.default_rng(0).normal(size=(20, 3)).round(5)
    np.savetxt(tmp_path / "a.txt", values, **style)
    np.testing.assert_array_equal(load(tmp_path / "a.txt").values, values)


@pytest.mark.parametrize(
    "header",
    [
        "0,1,2,3",
        "0,1,2,label",
        "2019,2020,2021,group",
        "400nm,402nm,404nm,406nm",
        "1/22/20,1/23/20,1/24/20,kind",
    ],
)
def test_a_header_of_figures_is_a_header(written, header):
    rows = [
        f"{a:.2f},{b:.2f},{c:.2f},{n % 2}"
        for n, (a, b, c) in enumerate(np.random.default_rng(0).random((30, 3)))
    ]
    data = load(written([header, *rows]))
    assert ([column.name for column in data.columns], len(data)) == (header.split(","), 30)


@pytest.mark.parametrize("header", [[], ["cap,gill,odour"]])
def test_a_table_of_words_may_have_a_header_or_none(written, header):
    assert len(load(written([*header, *["x,f,a", "b,f,n", "x,s,n"] * 4]))) == 12


def test_a_doubtful_first_line_is_settled_by_the_option(written):
    path = written(["5.1,3.5,rare", *[f"{n % 7}.5,{n % 3}.1,{'ab'[n % 2]}" for n in range(20)]])
    with pytest.raises(InputError, match=r"--header 1 .* --header 0"):
        load(path)
    assert (len(load(path, header=0)), len(load(path, header=1))) == (21, 20)


@pytest.mark.parametrize("lines", [["1.5,2,x|y", "2.5,3,y|z"], ["1,5;2;x", "2,5;3;y"]])
def test_of_two_possible_separators_the_one_that_gives_numbers_wins(written, lines):
    np.testing.assert_array_equal(load(written(lines * 3)).values[:2, :2], [[1.5, 2], [2.5, 3]])


def test_details_above_a_table_of_two_columns_are_skipped(written):
    data = load(
        written(["Exported,2026-03-01", "Rows,4", "", "kind,size", "a,1.5", "b,2.5", "a,4.5", "b,3.5"]),
        label="kind",
    )
    np.testing.assert_array_equal(data.values[:, 0], [1.5, 2.5, 4.5, 3.5])


@pytest.mark.parametrize(("separator", "number"), [(";", "1.234"), (";", "1,234"), ("\t", "1,234")])
def test_a_doubtful_decimal_mark_is_settled_by_the_option(written, separator, number):
    path = written([f"a{separator}b", f"7{separator}5", f"{number}{separator}6", f"9{separator}2"])
    with pytest.raises(InputError, match=r"line 3.*--decimal"):
        load(path)
    assert {load(path, decimal=mark).values[1, 0] for mark in ".,"} == {1.234, 1234}


def test_ragged_rows_are_kept_and_reported_by_their_line(trees, written):
    lines = (
        trees.assign(species=trees.species.mask(trees.index == 0, "two\nlines"))
        .to_csv(index=False)
        .split("\n")
    )
    lines[10], lines[20] = "1.5,2.5", lines[20].replace(".", ",", 1)
    data = load(written(lines), label="species")
    assert len(data) == 60
    np.testing.assert_array_equal(data.values[8], [1.5, 2.5, np.nan, np.nan])
    assert np.isnan(data.values[18]).all()
    np.testing.assert_array_equal(data.values[19:, 0], trees["height m"][19:])
    assert [note.split(": ")[-1] for note in data.notes] == ["line 11.", "line 21."]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ('[{"a": 1, "b": 2},\n{"a": 3, "b": 4}]\n', "JSON"),
        ("a,b\n", "no rows"),
        ("a,b\n" + "1,5,2,5\n" * 9, "2 cells and its rows have 4"),
        ('a,b\n1,x\n2,"y\n3,x\n4,y\n5,x\n', "quote on line 3"),
        ("a,b\n" + "1,x\n" * 300 + "2," + "y" * 1_000_001, "line 302 .* limit"),
        ("1," * 100_001 + "1\n", "limit is 100,000"),
    ],
    ids=range(7),
)
def test_a_file_that_cannot_be_read_is_refused_with_the_cause(written, content, message):
    with pytest.raises(InputError, match=message):
        load(written(content))


def test_a_small_file_that_unpacks_to_too_much_is_refused(tmp_path):
    (tmp_path / "a.gz").write_bytes(gzip.compress(b"0" * (1 << 24)) * 24)
    with pytest.raises(InputError, match="500 times"):
        load(tmp_path / "a.gz")


WORDS = st.text(st.sampled_from("abcdefgé字 ,;\t\"'/#=|"), min_size=1, max_size=6).map(
    lambda w: "w" + " ".join(f"{w}z".split())
)


@given(st.data(), st.sampled_from([",", ";", "\t"]), st.sampled_from(".,"), st.sampled_from(["\n", "\r\n"]))
def test_any_table_comes_back_from_its_file_and_its_study(assert_same, data, separator, decimal, end):
    names = data.draw(st.lists(WORDS, min_size=3, max_size=6, unique=True))
    rng = np.random.default_rng(data.draw(st.integers(0, 99)))
    words = data.draw(st.lists(WORDS, min_size=2, max_size=3, unique=True))
    frame = pd.DataFrame({name: rng.normal(size=24) * 10.0 ** rng.integers(-9, 9) for name in names})
    frame[names[0]] = rng.permutation(np.resize(words, 24))
    frame.iloc[rng.integers(24), 1] = np.nan
    text = frame.to_csv(index=False, sep=separator, decimal=decimal, lineterminator=end)
    read = load(io.BytesIO(text.encode("utf-8-sig")))
    assert [column.name for column in read.columns] == names
    assert_same(read, load(frame))
    with tempfile.TemporaryDirectory() as folder:
        store.save(Results(read), Path(folder, "study.h5"))
        assert_same(store.read(Path(folder, "study.h5")).data, read)


def test_a_semicolon_in_every_row_does_not_outweigh_the_commas_between_quoted_cells():
    text = "tags;more,a,b\n" + "".join(f'x;{"yz"[row % 2]},"{row},5","1,{row}5"\n' for row in range(8))
    assert [column.name for column in load(io.BytesIO(text.encode())).columns] == ["tags;more", "a", "b"]


@pytest.mark.parametrize("level", [1, 9])
def test_bzip2_is_recognised_at_any_level(level):
    assert len(load(io.BytesIO(bz2.compress(b"a,b\n1.5,2\n2.5,7\n3.5,1\n", level)))) == 3


@pytest.mark.parametrize(("offset", "value", "cause"), [(8, 1, "encrypted"), (10, 9, "not supported")])
def test_a_zip_file_with_a_password_or_in_deflate64_gets_a_message(offset, value, cause):
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        archive.writestr("a.csv", "a,b\n1.5,2\n")
    content = bytearray(stream.getvalue())
    content[content.index(b"PK\x01\x02") + offset] = value
    with pytest.raises(InputError, match=cause):
        load(io.BytesIO(content))


def test_a_file_s_name_may_start_with_a_tilde(written, monkeypatch):
    monkeypatch.chdir(written("a,b\n1.5,2\n2.5,7\n3.5,1\n", "~old.csv").parent)
    assert len(load("~old.csv")) == 3


def test_text_that_is_not_the_ascii_it_is_said_to_be_is_refused(written):
    with pytest.raises(InputError, match=r"as ascii.*--encoding"):
        load(written("size,town\n1.5,Orléans\n2.5,Lyon\n", encoding="cp1252"), encoding="ascii")


def test_a_long_file_whose_end_was_never_written_is_refused(written):
    with pytest.raises(InputError, match="not text"):
        load(written("a,b\n" + "1.5,2.5\n" * 5000 + "\0" * 40_000))


def test_a_few_points_in_the_first_rows_do_not_outvote_the_decimal_commas_below(written):
    rows = [f"{row % 3}.5;;1.{row:03}" if row < 30 else f";{row},5;1.{row:03}" for row in range(90)]
    assert load(written(["version;size;count", *rows]), keep="count").values[1, 2] == 1001
