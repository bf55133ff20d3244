from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from glyphfold import store
from glyphfold.dataset import Categories
from glyphfold.errors import InputError
from glyphfold.export import export

READERS = {"csv": lambda path: pd.read_csv(path, float_precision="round_trip"), "parquet": pd.read_parquet}
each_format = pytest.mark.parametrize("to", READERS)


@each_format
def test_a_table_holds_every_layout_exactly(results, tmp_path, to):
    table = READERS[to](export(results, tmp_path / f"a.{to}"))
    assert list(table.columns[:5]) == ["row", "name", "species", "predicted", "row-2"]
    assert table["row"].tolist() == [0, 1, 2, 3, 4, 5]
    assert table["species"][0] == {"csv": "'=1+1", "parquet": "=1+1"}[to]
    assert table["species"].isna().tolist() == [False] * 5 + [True]
    assert table["name"][2] == 'say "é"'
    assert np.array_equal(table.iloc[:, 5:], np.hstack([each.positions for each in results.layouts.values()]))


@each_format
def test_one_layout_comes_with_its_scores_for_each_row(results, tmp_path, to):
    table = READERS[to](export(results, tmp_path / "a", to=to, layout="iso:k=5"))
    endings = ["x", "y", "z", "compactness_group", "compactness_shell", "lcmc"]
    assert list(table.columns[5:]) == [f"iso:k=5_{ending}" for ending in endings]
    np.testing.assert_array_equal(table["iso:k=5_lcmc"], results.scores[1].per_point)


@each_format
def test_only_an_earlier_export_is_replaced(results, tmp_path, to):
    path = export(results, tmp_path / f"a.{to}", layout="iso:k=5")
    annotated = READERS[to](export(results, path)).assign(mine=1)
    for theirs in (annotated, annotated[["row", "species"]]):
        getattr(theirs, f"to_{to}")(path, index=False)
        before = path.read_bytes()
        with pytest.raises(InputError, match="--overwrite"):
            export(results, path)
        assert path.read_bytes() == before
    assert "flat_x" in READERS[to](export(results, path, overwrite=True))


def test_a_damaged_parquet_file_is_kept_with_a_message(results, tmp_path):
    whole = (path := export(results, tmp_path / "a.parquet")).read_bytes()
    footer = int.from_bytes(whole[-8:-4], "little")
    path.write_bytes(whole[: -8 - footer] + b"\xff" * footer + whole[-8:])
    with pytest.raises(InputError, match="--overwrite"):
        export(results, path)


@pytest.mark.parametrize("to", ["csv", "parquet", "partiview"])
def test_no_export_replaces_a_study(results, tmp_path, to):
    store.save(results, tmp_path / "a.h5")
    path = (tmp_path / "a.h5").rename(tmp_path / "a.cf")
    with pytest.raises(InputError, match="a study"):
        export(results, path, to=to, overwrite=True)
    assert list(store.read(path).layouts) == list(results.layouts)


def test_mistakes_name_their_remedy(results, tmp_path):
    with pytest.raises(InputError, match="--to"):
        export(results, tmp_path / "a.txt")
    with pytest.raises(InputError, match="Did you mean 'parquet'"):
        export(results, tmp_path / "a", to="parqet")
    with pytest.raises(InputError, match="Did you mean 'flat'"):
        export(results, tmp_path / "a.csv", layout="flot")
    with pytest.raises(InputError, match="glyphfold embed"):
        export(replace(results, layouts={}), tmp_path / "a.csv")
    assert not list(tmp_path.iterdir())


def test_the_command_exports_a_saved_study(results, tmp_path, cli):
    store.save(results, tmp_path / "a.h5")
    done = cli("export", tmp_path / "a.h5", "--to", "csv", "--layout", "flat", "-o", tmp_path / "a.csv")
    assert done.returncode == 0, done.stderr
    assert np.array_equal(READERS["csv"](tmp_path / "a.csv").iloc[:, 5:], results.layouts["flat"].positions)


@each_format
def test_groups_and_every_kind_of_metadata_are_exported(results, tmp_path, to):
    batch = Categories("batch", np.array([1, 0, -1, 0, 1, 1]), ("late", "a\udcff"))
    notes = np.array(["b\udcff", *"cdefg"], object)
    patients = Categories("patient", np.arange(6) // 3, ("p1", "p2"))
    results.data = replace(results.data, groups=patients, attributes={"batch": batch, "note": notes})
    table = READERS[to](export(results, tmp_path / f"a.{to}"))
    assert table.loc[0, ["patient", "batch", "note"]].tolist() == ["p1", "a\\udcff", "b\\udcff"]
    assert table["batch"].isna().sum() == 1


def test_a_name_that_says_tabs_gets_tabs(results, tmp_path):
    assert "flat_x" in pd.read_csv(export(results, tmp_path / "a.tsv", to="csv"), sep="\t")
