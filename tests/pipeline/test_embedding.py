import numpy as np
import pandas as pd
import pytest

import glyphfold as gf
from glyphfold.api import Embedder, Embedding
from glyphfold.pipeline.lookup import Lookup

OURS = ["pca", "linear", "nonlinear", "isomap", "laplacian", "kernel", "kernel-pca", "mds", "lda"]


def first_columns(space, dims, seed):
    return Embedding(space.coordinates[:, :dims], {"rows": np.array([len(space)])})


def place_first_columns(model, fitted, new):
    return new.coordinates[:, :2]


@pytest.mark.parametrize("method", OURS)
def test_a_reopened_study_places_rows_by_column_name(trees, frame, method, tmp_path):
    study = gf.compare(trees, [method], criteria=[])
    study.save(tmp_path / "study.h5")
    layout, new = study.layouts[method], frame.iloc[5:9, ::-1]
    reopened = gf.open(tmp_path / "study.h5").layouts[method].transform(new)
    assert reopened == pytest.approx(layout.transform(new))
    assert reopened == pytest.approx(layout.positions[5:9], abs=1e-4 * np.ptp(layout.positions))


@pytest.mark.parametrize("method", OURS)
def test_equal_rows_get_equal_positions(inputs, method):
    frame = pd.read_csv(inputs / "survey.csv")
    positions = pd.DataFrame(gf.embed(gf.load(frame, label="renewed"), method).positions)
    assert (
        positions.groupby([frame[name] for name in frame.columns.drop("renewed")]).nunique().max().max() == 1
    )


def test_an_unsupervised_layout_owes_nothing_to_the_labels(inputs):
    frame = pd.read_csv(inputs / "survey.csv")
    labelled, plain = gf.load(frame, label="renewed"), gf.load(frame.drop(columns="renewed"))
    assert np.array_equal(gf.embed(labelled, "isomap").positions, gf.embed(plain, "isomap").positions)


def test_beyond_its_limit_a_method_is_fitted_on_a_sample_and_says_so():
    values = np.random.default_rng(0).random((500, 4))
    layout = gf.embed(
        values, Embedder("first", first_columns, place=place_first_columns, fit_rows=100), dims=2
    )
    assert np.array_equal(layout.positions, values[:, :2])
    assert (layout.model["rows"][0], layout.exact) == (100, False)
    assert "sample of 100 rows" in layout.notes[0]


def test_a_missing_axis_is_exactly_zero_and_noted():
    line = np.arange(20.0)[:, None] * [1, 2, 3]
    layout = gf.embed(line, "pca")
    assert not layout.positions[:, 1:].any()
    assert not layout.transform(np.ones((2, 3)))[:, 1:].any()
    assert "only 1 of 3 axes" in " ".join(layout.notes)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda data: gf.embed(data, "isomapp"), "Did you mean 'isomap'"),
        (lambda data: gf.embed(data, "isomap", neighbours=5), "Did you mean 'neighbors'"),
        (lambda data: gf.embed(data, "isomap:neighbors=many"), "must be a whole number"),
        (lambda data: gf.embed(data, "pca", dims=4), "2 or 3"),
        (lambda data: gf.embed(data, "pca", seed=-1), "seed"),
        (lambda data: gf.embed(data, "pca", metric="cosin"), "Did you mean 'cosine'"),
        (lambda data: gf.embed(data, "parametric"), "needs class probabilities"),
        (lambda data: gf.embed(np.ones((9, 3)), "pca"), "All rows are equal"),
        (lambda data: gf.embed(np.eye(2, 3), "pca"), "at least 3"),
        (lambda data: gf.embed(data.values * 1e200, "isomap"), "Rescale"),
        (lambda data: gf.embed(data.values * 1e-200, "isomap"), "Rescale"),
        (lambda data: gf.score(data, np.ones((7, 2))), "gives 7 rows and a DataFrame has 60"),
        (lambda data: gf.score(data, None, ["stress"]), "Give it a layout"),
        (lambda data: gf.score(data, None, ["compactness"], kk=3), "no option"),
    ],
)
def test_a_mistake_gets_its_cause_and_remedy(trees, call, message):
    with pytest.raises(gf.GlyphfoldError, match=message):
        call(trees)


@pytest.mark.parametrize(
    ("result", "message"),
    [
        (lambda space: None, "gave a NoneType"),
        (lambda space: np.ones((3, 2)), "shape"),
        (lambda space: np.full((len(space), 2), np.nan), "NaN"),
        (lambda space: Embedding(np.ones((len(space), 2)), {"object": object()}), "arrays of numbers"),
        (lambda space: space.labels, "reads_labels"),
        (lambda space: exit(3), "SystemExit"),
    ],
)
def test_a_faulty_result_is_refused_by_name(trees, result, message):
    with pytest.raises(gf.GlyphfoldError, match=f"faulty.*{message}"):
        gf.embed(trees, Embedder("faulty", lambda space, dims, seed: result(space)))


def test_data_larger_than_memory_is_fitted_on_a_sample_and_placed_in_blocks(tmp_path):
    rng = np.random.default_rng(0)
    labels = rng.integers(2, size=6000)
    values = rng.standard_normal((6000, 4)) * [9, 3, 1, 1] + 4 * labels[:, None]
    pd.DataFrame(values, columns=list("abcd")).assign(kind=labels).to_parquet(tmp_path / "big.parquet")
    data = gf.load(tmp_path / "big.parquet", label="kind", sample=500)
    study = gf.compare(data, ["pca", "nonlinear", "isomap"], criteria=["stress", "knn-accuracy"], dims=2)
    study = gf.open(study.save(tmp_path / "study.h5").path)
    assert len(study.data.values) < 600
    assert not any(item.exact for item in (*study.layouts.values(), *study.scores))
    for layout in study.layouts.values():
        assert layout.positions.shape == (6000, 2)
        assert layout.positions[-50:] == pytest.approx(layout.transform(values[-50:]), abs=1e-4)


def test_a_precomputed_transformer_gets_the_matrix_that_it_expects(inputs):
    from sklearn.decomposition import KernelPCA
    from sklearn.manifold import Isomap

    data = gf.load(inputs / "distances.csv", kind="distances")
    layout = gf.embed(data, Isomap(metric="precomputed", n_neighbors=29), dims=3)
    assert gf.score(data, layout, ["stress"])["stress"].value < 1e-3
    with pytest.raises(gf.GlyphfoldError, match="precomputed kernel"):
        gf.embed(data, KernelPCA(kernel="precomputed"))


def test_a_rows_neighbours_are_looked_up():
    values = np.random.default_rng(0).random((50, 3), np.float32)
    expected = np.argsort(np.square(values - values[7], dtype=float).sum(axis=1))[1:6]
    assert list(Lookup(gf.load(values))(7, 5)) == list(expected)


def test_a_layout_does_not_depend_on_what_ran_before_it():
    lattice = np.unique(np.random.default_rng(0).integers(20, size=(5000, 3)), axis=0)
    study = gf.compare(lattice, ["laplacian", "isomap:landmarks=50"], criteria=[])
    assert np.array_equal(
        study.layout("isomap").positions, gf.embed(lattice, "isomap", landmarks=50).positions
    )


@pytest.mark.parametrize("method", ["pca", "lda"])
def test_tied_axes_of_a_large_table_do_not_follow_the_row_order(method):
    values = np.tile(np.indices((4,) * 6).reshape(6, -1).T, (5, 1)) / 10
    labels, order = (values[:, :3] > 0.15) @ [1, 2, 4], np.random.default_rng(0).permutation(len(values))
    before, after = (gf.embed(gf.load(values[at], label=labels[at]), method) for at in (slice(None), order))
    assert np.array_equal(before.positions[order], after.positions)


@pytest.mark.parametrize("shape", [(30_011, 7), (4001, 51), (307, 900)])
def test_equal_rows_of_a_large_table_get_equal_positions(shape):
    rng = np.random.default_rng(0)
    kinds = rng.integers(20, size=shape[0])
    positions = gf.embed(rng.standard_normal((20, shape[1]))[kinds], "pca").positions
    assert len(np.unique(positions, axis=0)) == 20


def test_a_large_table_of_equal_rows_is_refused():
    with pytest.raises(gf.GlyphfoldError, match="All rows are equal"):
        gf.embed(np.full((30_000, 5), 0.1), "pca")


def test_a_study_keeps_its_own_copy_of_given_positions():
    values = np.random.default_rng(0).random((30, 4))
    array, layout = values[:, :2].copy(), gf.embed(values, "pca", dims=2)
    study = gf.compare(values, [], layouts={"array": array, "layout": layout}, criteria=[])
    array[:] = layout.positions[:] = 0
    assert all(kept.positions.all() for kept in study.layouts.values())


@pytest.mark.parametrize("declared", [{}, {"distinct_rows": True}, {"fit_rows": 20}])
def test_methods_that_get_the_same_rows_share_their_work(declared):
    computed = []

    def method(space, dims, seed):
        space.shared("work", lambda: computed.append(len(space)))
        return space.coordinates[:, :2]

    values = np.random.default_rng(0).random((30, 4)).repeat(2, axis=0)
    methods = [
        Embedder(name, method, uses_metric=True, place=place_first_columns, **declared) for name in "ab"
    ]
    study = gf.compare(gf.load(values, label=np.arange(60) % 2), methods, criteria=[], dims=2)
    assert (len(study.layouts), len(computed)) == (2, 1)
