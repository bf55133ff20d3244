import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from anndata import AnnData
from scipy.sparse import csr_array
from tests.analysis.studies import blobs, drawn_at, laid_out, names_of, texts

import glyphfold as gf


def households():
    """Four kinds: rich or not, with a home or not."""
    rng, kind = np.random.default_rng(0), np.arange(400) % 4
    income = np.where(kind >= 2, rng.uniform(185, 260, 400), rng.uniform(100, 160, 400))
    table = pd.DataFrame(
        {"income": income, "home": np.where(kind % 2, "owner", "rent"), "age": rng.random(400)}
    )
    return drawn_at(table, blobs(400, 2, 4)[0]), kind


def test_texts_are_named_by_words_without_numbers_or_plurals():
    data, topic = texts()
    names = [set(name.lower().split(", ")) for name in names_of(laid_out(data).regions(), topic)]
    assert [{word.removesuffix("s") for word in name} for name in names] == [
        {"font", "serif"},
        {"game", "arcade", "puzzle"},
        {"mail", "imap", "spam"},
    ]
    assert len(names[0]) == 2


def test_words_that_go_together_are_a_phrase():
    values, blob = blobs(columns=40)
    lines = np.array(["a window manager for you", "one theorem prover for me", "some DNS for all"], object)
    regions = laid_out(replace(gf.load(values), attributes={"text": lines[blob]})).regions()
    assert names_of(regions, blob) == ["window manager", "theorem prover", "DNS"]


def test_a_table_is_named_by_a_rule_that_picks_out_the_region():
    study, kind = households()
    names = [set(name.split(", ")) for name in names_of(study.regions(), kind)]
    assert names[3] == {"income above 170", "home = owner"}
    assert names[0] == {"income below 160", "home = rent"}


def test_names_can_keep_to_some_columns():
    study, kind = households()
    assert names_of(study.analysis.levels(columns=[])[0], kind)[3] == "high income"
    assert "home = owner" in names_of(study.analysis.levels(columns=["home"])[0], kind)[3]
    assert not any(region.named for region in laid_out(texts()[0]).analysis.levels(columns=[])[0].regions)


@pytest.mark.parametrize("key", [None, "X_pca"])
def test_cells_are_named_by_their_top_genes(key):
    positions, blob = blobs(columns=2)
    rates = np.full((300, 90), 0.2)
    rates[np.arange(300), 10 * blob] = rates[np.arange(300), 10 * blob + 1] = 8
    cells = AnnData(
        csr_array(np.random.default_rng(0).poisson(rates).astype(float)), obsm={"X_pca": positions}
    )
    cells.var_names = [f"gene{index}" for index in range(90)]
    data = gf.load(cells, label=blob, key=key)
    names = names_of(drawn_at(data, positions).regions(), blob)
    assert [set(name.split(", ")) for name in names] == [{f"gene{n}", f"gene{n + 1}"} for n in (0, 10, 20)]


def test_word_vectors_are_named_by_their_typical_words():
    values, blob = blobs(columns=40)
    words = np.array(
        [f"{'abc'[b]}{chr(97 + row // 26)}{chr(97 + row % 26)}" for row, b in enumerate(blob)], object
    )
    regions = laid_out(replace(gf.load(values), row_names=words)).regions()
    assert regions.quotes_rows and re.fullmatch(r"b\w\w, b\w\w, b\w\w", names_of(regions, blob)[1])


def test_a_region_that_nothing_describes_has_only_its_number():
    regions = laid_out(blobs(columns=40)[0]).regions()
    assert [(r.name, r.named) for r in regions.regions] == [(f"Region {n}", False) for n in range(3)]


def test_no_name_holds_what_fewer_than_five_rows_share():
    values = np.random.default_rng(0).normal(size=(400, 40))
    values[:7, 0] += 50
    rare = np.where(np.arange(400) < 4, "zebra", "horse")
    data = gf.load(values, label=np.where(np.arange(400) < 200, rare, "mule"))
    lines = np.array([f"a {word} in the field" for word in rare], object)
    for attributes in ({}, {"text": lines}, {"animal": rare.astype(object)}):
        for regions in drawn_at(replace(data, attributes=attributes), values[:, :2]).analysis.levels():
            assert regions.regions[regions.of_rows[0]].rows == 7
            assert "zebra" not in " ".join(regions.table["name"])


def test_sparse_counts_without_names_are_named_by_their_columns_numbers():
    points, group = blobs(300, 2)
    rates = np.full((3, 300), 0.05)
    rates[[0, 1, 2], [10, 20, 30]] = 5
    counts = csr_array(np.random.default_rng(0).poisson(rates[group]))
    assert names_of(drawn_at(counts, points).regions(), group) == ["column 11", "column 21", "column 31"]


def test_a_rule_that_most_of_a_region_breaks_is_not_its_name():
    turns, outer = np.linspace(0, 2 * np.pi, 800), np.arange(800) % 2
    rings = np.column_stack([np.cos(turns), np.sin(turns)]) * (1 + outer[:, None])
    regions = drawn_at(rings, rings).regions()
    assert len(regions) == 2 and not regions.regions[regions.of_rows[1]].named
