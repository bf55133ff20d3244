import csv
import io

import numpy as np
import pandas as pd
import pytest

from glyphfold.results.tables import write_csv


def cells(frame):
    write_csv(frame.items(), stream := io.StringIO())
    return list(csv.reader(io.StringIO(stream.getvalue())))


@pytest.mark.parametrize("dtype", [object, "string", "category"])
@pytest.mark.parametrize("text", ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =1", "\t1", "\n=1", "＝1"])
def test_a_formula_stays_text_in_a_cell_and_in_the_header(text, dtype):
    frame = pd.DataFrame({text: pd.Series([text, "plain"], dtype=dtype)})
    assert cells(frame) == [[f"'{text}"], [f"'{text}"], ["plain"]]


def test_numbers_and_harmless_text_are_unchanged():
    words = ["-1", "+", "a=b", 'say "é",\nthen']
    frame = pd.DataFrame(
        {"word": words, "number": [-1.5, np.nan, 1e-300, 2], "gappy": ["-1", "x", None, "2.5"]}
    )
    columns = list(zip(*cells(frame)[1:], strict=True))
    assert columns == [tuple(words), ("-1.5", "", "1e-300", "2"), ("-1", "x", "", "2.5")]


def test_a_table_without_rows_keeps_its_header():
    assert cells(pd.DataFrame(columns=["a", "b"])) == [["a", "b"]]


def test_a_long_table_comes_back_whole_and_in_order(tmp_path):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(300_000, 2)), columns=["a", "b"])
    write_csv(frame.items(), tmp_path / "a.csv")
    assert pd.read_csv(tmp_path / "a.csv", engine="pyarrow").equals(frame)
