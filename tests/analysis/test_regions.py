import pickle
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist
from sklearn import datasets
from sklearn.neighbors import NearestNeighbors
from tests.analysis.studies import blobs, drawn_at, laid_out

import glyphfold as gf
from glyphfold.analysis import regions as finding
from glyphfold.errors import InputError

SHAPES = {
    "a Gaussian in 3 columns": (1, lambda rng: rng.normal(size=(800, 3))),
    "a Gaussian in 500 columns": (1, lambda rng: rng.normal(size=(600, 500))),
    "a Gaussian with every row four times": (1, lambda rng: rng.normal(size=(200, 3)).repeat(4, axis=0)),
    "a log-normal cloud": (1, lambda rng: rng.lognormal(size=(600, 3))),
    "a Swiss roll": (1, lambda rng: datasets.make_swiss_roll(800, noise=0.1, random_state=rng)[0]),
    "five blobs": (5, lambda rng: datasets.make_blobs(500, 10, centers=5, random_state=rng)[0]),
    "five blobs in 500 columns": (
        5,
        lambda rng: rng.normal(size=(400, 500)) + 12 * np.eye(500)[[*range(5)] * 80],
    ),
    "five blobs that nearly touch": (
        5,
        lambda rng: rng.normal(size=(750, 20)) + 5 * np.eye(20)[[*range(5)] * 150],
    ),
    "two rings": (2, lambda rng: datasets.make_circles(800, noise=0.04, factor=0.5, random_state=rng)[0]),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_islands_are_the_pieces_of_the_data_however_tsne_draws_it(shape):
    islands, make = SHAPES[shape]
    study = laid_out(make(np.random.RandomState(0)), "tsne")
    for regions in study.analysis.levels("tsne"):
        assert regions.table["island"].nunique() == islands


def test_a_cloud_that_the_picture_tears_in_two_is_two_regions_of_one_island():
    values = np.random.default_rng(0).normal(size=(600, 2))
    regions = drawn_at(values, values + [20, 0] * (values[:, :1] > 0)).regions()
    left, right = (set(regions.of_rows[side]) for side in (values[:, 0] < 0, values[:, 0] > 0))
    assert not left & right
    assert "all on one island" in regions.summary()


def test_real_digits_do_not_chain_into_one_island():
    regions = laid_out(datasets.load_digits().data, "tsne").regions()
    islands = regions.table.groupby("island")["rows"].sum()
    assert 7 <= len(islands) <= 16 and islands.max() < 0.35 * 1797


@pytest.mark.parametrize("dims", [2, 3])
def test_blobs_are_the_coarsest_regions_with_their_labels_and_typical_rows(dims):
    values, blob = blobs(500, count=5)
    regions = laid_out(gf.load(values, label=np.array(list("abcde"))[blob]), dims=dims).regions()
    assert list(regions.table)[:5] == ["region", "island", "rows", "name", "kept"]
    assert sorted(regions.table["name"]) == list("abcde")
    for number, region in enumerate(regions.regions):
        rows = values[regions.of_rows == number]
        assert (region.rows, region.kept, region.shares) == (100, 1, {region.name: 1})
        central = np.sort(np.linalg.norm(rows - rows.mean(axis=0), axis=1))[10]
        assert len(set(region.typical)) == 3
        assert np.linalg.norm(values[list(region.typical)] - rows.mean(axis=0), axis=1).max() <= central


def test_levels_nest_and_divide_a_mainland_with_one_peak():
    values = np.random.default_rng(0).normal(size=(4000, 2))
    study = drawn_at(values, values)
    levels = study.analysis.levels()
    assert len(levels) == levels[0].levels >= 2 and levels[-1].table["rows"].max() < 200
    for coarse, fine in pairwise(levels):
        parents = np.array([*(region.parent for region in fine.regions), -1])
        assert len(fine) > len(coarse) and np.array_equal(parents[fine.of_rows], coarse.of_rows)
        assert fine.table["rows"].tolist() == np.bincount(fine.of_rows + 1)[1:].tolist()
    assert study.regions(level=2) is levels[-1]


@pytest.mark.parametrize(("graph_rows", "error"), [(6000, 1e-9), (500, 0.08)])
def test_kept_is_the_share_of_ten_neighbours_in_the_region(monkeypatch, graph_rows, error):
    monkeypatch.setattr(finding, "GRAPH_ROWS", graph_rows)
    values = np.random.default_rng(0).normal(size=(1500, 4))
    regions = drawn_at(values, values[:, :2]).regions()
    near = NearestNeighbors(n_neighbors=10).fit(values).kneighbors(return_distance=False)
    kept = [np.mean(regions.of_rows[near[regions.of_rows == n]] == n) for n in range(len(regions))]
    assert regions.table["kept"].tolist() == pytest.approx(kept, abs=error)
    assert regions.exact == (graph_rows > 1500) == ("sample" not in regions.summary())


def test_a_small_island_survives_sampling(monkeypatch):
    monkeypatch.setattr(finding, "GRAPH_ROWS", 300)
    values = np.random.default_rng(0).normal(size=(5000, 3))
    values[:20, 0] += 30
    assert drawn_at(values, values[:, :2]).regions().table.groupby("island")["rows"].sum().tolist()[1:] == [
        20
    ]


def test_a_far_row_is_in_no_region_and_hides_none():
    values, _ = blobs()
    values[7, 0] = 1e7
    regions = drawn_at(values, values[:, :2]).regions()
    assert regions.of_rows[7] == -1 and regions.table["rows"].tolist() == [100, 100, 99]


def test_row_order_changes_nothing():
    values, labels = datasets.load_wine(return_X_y=True)
    order = np.random.default_rng(0).permutation(len(values))
    one, other = (drawn_at(gf.load(values[r], label=labels[r]), np.log(values[r, :2])) for r in (..., order))
    for first, second in zip(one.analysis.levels(), other.analysis.levels(), strict=True):
        assert np.array_equal(first.of_rows[order], second.of_rows)
        assert first.table.drop(columns="typical").equals(second.table.drop(columns="typical"))
        assert [list(r.typical) for r in first.regions] == [
            order[list(r.typical)].tolist() for r in second.regions
        ]


def _softmax(values):
    return np.exp(values) / np.exp(values).sum(axis=1, keepdims=True)


KINDS = {
    "sparse": lambda values, blob: gf.load(csr_array(values), label=blob),
    "kernel": lambda values, blob: gf.load(values @ values.T, kind="kernel", label=blob),
    "distances": lambda values, blob: gf.load(cdist(values, values), kind="distances", label=blob),
    "probabilities": lambda values, blob: gf.load(
        _softmax(0.2 * values[:, 2:5] + 4 * np.eye(3)[blob]), kind="probabilities", label=blob
    ),
    "cosine": lambda values, blob: gf.load(values, label=blob, metric="cosine"),
    "manhattan": lambda values, blob: gf.load(values, label=blob, metric="manhattan"),
    "sampled": lambda values, blob: replace(
        gf.load(values, label=blob), values=values[::2], sample=np.arange(0, 300, 2), total_rows=300
    ),
}


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_of_input_is_analysed(kind):
    values, blob = blobs()
    data = KINDS[kind](values, blob)
    study = drawn_at(data, values[:, :2])
    regions = study.regions()
    assert regions.table["island"].nunique() == 3 and len(regions.of_rows) == 300
    assert all(set(blob[list(region.typical)]) == {int(region.name)} for region in regions.regions)
    assert "label = 1: 100% of these rows, 0%" in " ".join(study.describe(blob == 1)["summary"])

    codes = data.labels.codes.copy()
    codes[10] = (codes[10] + 1) % 3
    study = drawn_at(replace(data, labels=replace(data.labels, codes=codes)), values[:, :2])
    assert study.doubts("label")[["row", "suggested"]].values.tolist() == [[10, "1"]]
    assert study.doubts("twin").empty and len(study.doubts("outlier")) < 30


def test_the_data_metric_decides_the_islands():
    rng = np.random.default_rng(0)
    values = (5 + rng.normal(size=(400, 5))) * np.repeat([1, 10], 200)[:, None]
    found = [
        drawn_at(gf.load(values, metric=m), np.log(values[:, :2])).regions() for m in ("euclidean", "cosine")
    ]
    assert [regions.table["island"].nunique() for regions in found] == [2, 1]


@pytest.mark.parametrize(
    "values",
    [np.eye(3), np.ones((40, 3)), np.eye(3).repeat(30, axis=0), np.arange(50.0)[:, None] * [1, 0, 0]],
    ids=["three rows", "all equal", "three points", "a line"],
)
@pytest.mark.parametrize("collapsed", [False, True])
@pytest.mark.filterwarnings("error")
def test_degenerate_data_gets_an_answer(values, collapsed):
    data = replace(
        gf.load(np.random.default_rng(0).random(values.shape), label=np.arange(len(values)) % 2),
        values=values,
    )
    study = drawn_at(data, values[:, :2] * (not collapsed))
    table = study.regions().table
    assert table["rows"].sum() == len(values) and table["kept"].between(0, 1).all()
    assert np.isfinite(study.describe([0, 1])["effect"]).all()
    assert np.isfinite(study.doubts("label")["doubt"]).all()
    assert np.isfinite(study.doubts("outlier")["doubt"]).all()
    assert len(study.doubts("twin")) == len(values) - len(np.unique(values, axis=0))


def test_a_wrong_layout_or_level_is_refused_with_the_choices():
    study = laid_out(blobs()[0])
    with pytest.raises(InputError, match="Did you mean 'pca'"):
        study.regions("pcaa")
    with pytest.raises(InputError, match="0 for the coarsest"):
        study.regions("pca", level=-1)
    study.layouts.clear()
    with pytest.raises(InputError, match="no layout"):
        study.regions()


def test_a_study_can_be_pickled_after_it_was_analysed():
    values, _ = blobs()
    study = drawn_at(values, values[:, :2])
    table = study.regions().table
    assert pickle.loads(pickle.dumps(study)).regions().table.equals(table)


@pytest.mark.parametrize("rows", [24, 45, 60])
def test_small_data_has_its_clumps_too(rows):
    values, _ = blobs(rows)
    regions = drawn_at(values, values[:, :2]).regions()
    assert regions.table["rows"].tolist() == [rows // 3] * 3 and regions.table["island"].nunique() == 3


@pytest.mark.parametrize("dims", [1, 4])
@pytest.mark.filterwarnings("error")
def test_odd_positions_and_metadata_get_an_answer(dims):
    values, blob = blobs()
    positions = values[:, 1 : 1 + dims].copy()
    positions[4] = np.nan
    attributes = {"far": np.where(blob, 1, np.inf), "none": np.full(300, np.nan)}
    study = drawn_at(replace(gf.load(values), attributes=attributes), positions)
    assert study.regions().of_rows[4] == -1 and study.regions().table["rows"].tolist() == [100, 100, 99]
    assert "far" in set(study.describe(blob == 0)["column"])


def test_three_species_of_twenty_trees_are_three_regions(inputs):
    assert laid_out(inputs / "trees.csv", "tsne").regions().table["rows"].tolist() == [20] * 3
