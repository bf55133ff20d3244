import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array
from sklearn.datasets import load_digits, load_iris, load_wine
from sklearn.decomposition import PCA
from tests.plugins.saidov import literal

import glyphfold as gf
from glyphfold.api import InputError, Space
from glyphfold_plugins.embedders import linear, nonlinear

both = pytest.mark.parametrize("method", ["linear", "nonlinear"])


def one_axis(table, labels, **options):
    """The linear mapping with all rows in one part."""
    return linear.linear(Space.fitted(gf.load(table, label=labels)), 1, 0, **options).positions[:, 0]


def evaluated(layout, table):
    rows = table.to_dict("records")
    formulas = [compile(formula, "formula", "eval") for formula in layout.explanation.formulas]
    values = np.array([[eval(f, {"__builtins__": {}, "x": row}) for f in formulas] for row in rows])
    return np.pad(values, ((0, 0), (0, layout.dims - len(formulas))))


def messy(classes):
    """Odd names, gaps, nominal columns and a large offset."""
    rng = np.random.default_rng(classes)
    labels = rng.integers(classes, size=90)
    noise = rng.standard_normal((4, 90)) + labels * np.array([[1], [-0.5], [0.3], [0.6]])
    table = pd.DataFrame(
        {
            'km/h "top"\\': noise[0].round(2),
            "größe": np.where(rng.random(90) < 0.1, np.nan, noise[1]),
            "stamp": 1.7e9 + noise[2],
            "kind'] + [": np.array(["a", 'b"', "c\\"])[np.digitize(noise[3], [0, 1])],
            "floor": pd.Categorical(labels + rng.integers(2, size=90)),
            "lit": noise[0] > noise[1],
            "gapped": np.where(rng.random(90) < 0.2, None, np.where(labels + rng.random(90) > 0.8, "u", "v")),
        }
    )
    return table, np.array(list("pqrs"))[labels]


def test_linear_agrees_with_the_definition():
    overlapping = 0
    for seed in range(24):
        table, labels = literal.awkward(seed, most_rows=16 if seed % 3 else 400)
        first = literal.larger_class(labels)
        every, by_means = literal.estimates(table, first)
        widest = max(literal.margin(estimate, first) for estimate in every)
        found = one_axis(table, labels, signs="margin")
        assert literal.margin(found, first) == pytest.approx(widest, abs=1e-12)
        assert any(np.allclose(found, estimate) for estimate in every)
        np.testing.assert_allclose(one_axis(table, labels, signs="means"), by_means, atol=1e-12)
        np.testing.assert_allclose(
            one_axis(table, labels), by_means if widest < -1e-12 else found, atol=1e-12
        )
        overlapping += widest < -1e-12
    assert 0 < overlapping < 24


@pytest.mark.parametrize("rows", [60, 4000])
def test_with_many_features_no_single_sign_can_widen_the_margin(rows):
    rng = np.random.default_rng(0)
    first = np.arange(rows) % 3 > 0
    values = rng.standard_normal((rows, 20)) + first[:, None] * rng.standard_normal(20) / 2
    space = Space.fitted(gf.load(values, label=first))
    found = linear.linear(space, 1, 0, signs="margin")
    estimate, terms = found.positions[:, 0], found.model["slopes"] * (values - found.model["cut"])
    widest = literal.margin(estimate, first)
    assert widest > literal.margin(one_axis(values, first, signs="means"), first)
    assert all(literal.margin(estimate - 2 * term, first) <= widest + 1e-12 for term in terms.T)


def test_each_linear_axis_is_fitted_on_its_own_share_of_both_classes():
    first = np.arange(47) < 40
    parts = linear._parts(first, 3, 0)
    assert sorted(np.concatenate(parts)) == list(range(47))
    assert sorted((~first[part]).sum() for part in parts) == [2, 2, 3]
    table, labels = messy(2)
    data = gf.load(table, label=labels)
    assert not np.allclose(*(gf.embed(data, "linear", seed=seed).positions for seed in (0, 1)))


def test_a_class_of_one_gives_one_linear_axis_and_says_why():
    layout = gf.embed(gf.load(np.arange(20.0).reshape(10, 2), label=["a"] * 9 + ["b"]), "linear")
    assert layout.positions.any(axis=0).tolist() == [True, False, False]
    assert "smaller class has too few" in " ".join(layout.notes)


def test_nonlinear_agrees_with_the_definition():
    compared = 0
    for seed in range(50):
        table, labels = literal.awkward(seed)
        first = literal.larger_class(labels)
        weights = pd.Series({name: literal.weight(table[name], first) for name in table})
        if weights[weights > 0].duplicated().any():
            continue  # their order is a tie rule of ours, which the shuffling test holds
        expected = literal.latents(table[weights.sort_values(ascending=False).index], first)[:3]
        layout = gf.embed(gf.load(table, label=labels), "nonlinear")
        assert layout.positions.any(axis=0).sum() == len(expected)
        for axis, (weight, values) in zip(layout.positions.T, expected, strict=False):
            assert np.allclose(axis, values) or np.allclose(axis, literal.normalised(values, first))
            assert f"weight {weight:.6f}" in layout.explanation.text
        compared += 1
    assert compared > 30


@both
def test_many_classes_are_the_principal_components_of_each_against_the_rest(method):
    table, labels = load_wine(return_X_y=True, as_frame=True)
    table, labels = table.iloc[::2, [0, 6, 9, 12]], labels.to_numpy()[::2]
    if method == "linear":
        leading, options = [literal.estimates(table, labels == k)[1] for k in range(3)], {"signs": "means"}
    else:
        leading, options = [literal.latents(table, labels == k)[0][1] for k in range(3)], {}
    found = gf.embed(gf.load(table, label=labels), method, **options).positions
    np.testing.assert_allclose(abs(found), abs(PCA(3).fit_transform(np.transpose(leading))), atol=1e-9)


@both
def test_order_of_rows_and_columns_and_names_of_classes_change_nothing(method):
    for seed in range(24):
        table, labels = literal.awkward(seed, 2 + seed % 2)
        space = ["original", "expanded", "reduced"][seed % 3]
        before = gf.embed(gf.load(table, label=labels, space=space), method).positions
        shuffled = table.sample(frac=1, random_state=seed).sample(frac=1, axis=1, random_state=seed)
        tied = len(set(np.unique_counts(labels).counts)) == 1
        renamed = labels if tied else np.array([f"{9 - int(name[-1])}th" for name in labels])
        after = gf.embed(gf.load(shuffled, label=renamed[shuffled.index], space=space), method).positions
        np.testing.assert_allclose(after, before[shuffled.index], atol=1e-9)


def test_nonlinear_does_not_tell_unnamed_columns_apart_by_their_place():
    for seed in range(20):
        rng = np.random.default_rng(seed)
        values, labels = rng.integers(2, size=(25, 6)), np.arange(25) % 2
        layouts = [gf.embed(gf.load(v, label=labels), "nonlinear") for v in (values, values[:, ::-1])]
        np.testing.assert_allclose(layouts[0].positions, layouts[1].positions, atol=1e-9)


@both
@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("space", ["original", "expanded", "reduced"])
def test_printed_formulas_and_placing_give_the_positions_back(method, classes, space):
    table, labels = messy(classes)
    layout = gf.embed(gf.load(table, label=labels, space=space), method)
    assert all(formula in layout.explanation.text for formula in layout.explanation.formulas)
    assert "\x1b" not in layout.explanation.text
    np.testing.assert_allclose(evaluated(layout, table), layout.positions, atol=1e-9)
    np.testing.assert_allclose(layout.transform(table), layout.positions, atol=1e-12)
    unseen = table.head(5).assign(gapped="never seen")
    np.testing.assert_allclose(evaluated(layout, unseen), layout.transform(unseen), atol=1e-9)


@both
def test_the_printed_rule_is_as_often_right_as_it_says(method):
    table, labels = messy(2)
    layout = gf.embed(gf.load(table, label=labels), method)
    line = next(line for line in layout.explanation.text.splitlines() if " if axis 1 " in line)
    name, test = line.strip().split(",")[0].split(" if axis 1 ")
    chosen = eval(f"axis {test}", {"axis": evaluated(layout, table)[:, 0]})
    own, rest = chosen[labels == name].mean(), (~chosen)[labels != name].mean()
    assert f"right for {own:.1%} of {name} and {rest:.1%} of the rest" in line
    assert own + rest > 1.3


def test_a_formula_of_thousands_of_terms_can_still_be_evaluated():
    table = pd.DataFrame(np.random.default_rng(0).random((12, 4000))).add_prefix("gene ")
    layout = gf.embed(gf.load(table, label=np.arange(12) % 2), "linear", dims=2)
    np.testing.assert_allclose(evaluated(layout, table), layout.positions, atol=1e-8)


@both
@pytest.mark.parametrize("classes", [2, 10])
def test_sparse_and_float32_data_give_the_same_layout(method, classes):
    values, labels = load_digits(n_class=classes, return_X_y=True)
    values, labels = values[:200, :24], labels[:200]
    embed = getattr({"linear": linear, "nonlinear": nonlinear}[method], method)
    dense, *others = (
        embed(Space.fitted(gf.load(form, label=labels)), 3, 0).positions
        for form in (values, csr_array(values), values.astype(np.float32))
    )
    for positions in others:
        np.testing.assert_allclose(positions, dense, atol=1e-9)


@both
def test_an_offset_or_a_constant_column_changes_nothing(method):
    table, labels = load_iris(return_X_y=True, as_frame=True)
    table = (10 * table).round()
    before = gf.embed(gf.load(table, label=labels), method).positions
    after = gf.embed(gf.load((table + 1.7e9).assign(flat=3), label=labels), method).positions
    np.testing.assert_allclose(after, before, atol=1e-9)


def test_only_the_strongest_features_are_grouped_and_the_layout_says_so():
    table, labels = load_wine(return_X_y=True, as_frame=True)
    data = gf.load(table, label=labels == 0)
    layout = gf.embed(data, "nonlinear", features=2)
    used = {name for name in table if any(f'"{name}"' in f for f in layout.explanation.formulas)}
    assert used == set(list(layout.explanation.weights)[:2])
    assert "2 strongest of 13" in " ".join(layout.notes)
    with pytest.raises(InputError, match="features must be 1 or more"):
        gf.embed(data, "nonlinear", features=0)


@pytest.mark.parametrize("plugin", [linear.PLUGIN, nonlinear.PLUGIN])
def test_a_default_comparison_leaves_it_out_only_where_it_would_take_minutes(plugin):
    values, labels = load_digits(return_X_y=True)
    assert plugin.unsuited(Space.fitted(gf.load(values, label=labels))) is None
    many = gf.load(np.random.default_rng(0).random((20_000, 64)), label=np.arange(20_000) % 2000)
    assert "minutes" in plugin.unsuited(Space.fitted(many))


@both
def test_a_class_that_no_feature_marks_out_adds_nothing(method):
    table = pd.DataFrame({"colour": [*"rrrr", *"gggg", *"rrgg"]})
    labels = np.repeat(list("abc"), 4)
    layout = gf.embed(gf.load(table, label=labels), method)
    assert layout.positions.any(axis=0).tolist() == [True, False, False]
    np.testing.assert_allclose(evaluated(layout, table), layout.positions, atol=1e-9)


def test_classes_that_no_feature_tells_apart_are_refused():
    data = gf.load(pd.DataFrame({"colour": [*"rrgg", *"rrgg"]}), label=np.repeat(list("ab"), 4))
    with pytest.raises(InputError, match="No feature tells the classes apart"):
        gf.embed(data, "nonlinear")


@both
def test_a_reopened_study_places_rows_as_they_were_fitted(method, tmp_path):
    table, labels = messy(3)
    gf.compare(gf.load(table, label=labels), [method], criteria=["interval-weight"]).save(tmp_path / "s.h5")
    layout = gf.open(tmp_path / "s.h5").layouts[method]
    np.testing.assert_allclose(layout.transform(table), layout.positions, atol=1e-6)


def test_skip_shows_the_weaker_latent_features():
    table, labels = load_wine(return_X_y=True, as_frame=True)
    data = gf.load(table, label=labels == 1)
    second = gf.embed(data, "nonlinear").positions[:, 1]
    assert second.any()
    np.testing.assert_array_equal(gf.embed(data, "nonlinear", skip=1).positions[:, 0], second)
    with pytest.raises(InputError, match="Lower the option skip"):
        gf.embed(data, "nonlinear", skip=13)


def test_large_data_is_grouped_on_a_sample_unless_exactness_is_asked_for(monkeypatch):
    monkeypatch.setattr(nonlinear, "_GROUPING_WORK", 1)
    rng = np.random.default_rng(0)
    labels = rng.integers(2, size=3000)
    data = gf.load(rng.standard_normal((3000, 4)) + 2 * labels[:, None], label=labels)
    sampled, exact = (gf.embed(data, "nonlinear", exact=exact) for exact in (False, True))
    assert (sampled.exact, exact.exact) == (False, True)
    assert "2,000 of 3,000 rows" in sampled.notes[0]
    weights = [gf.score(data, at, ["interval-weight"])["interval-weight"].value for at in (sampled, exact)]
    assert weights[0] > 0.95 * weights[1]
