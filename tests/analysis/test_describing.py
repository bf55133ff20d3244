from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import ks_2samp
from tests.analysis.studies import texts

import glyphfold as gf
from glyphfold.analysis import describing
from glyphfold.errors import InputError
from glyphfold.study import Study

CHOSEN = np.arange(1000) < 200


def table():
    """The first 200 rows differ in every column but the noise."""
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "noise": rng.lognormal(size=1000),
            "income": rng.normal(100, 20, 1000) + 60 * CHOSEN,
            "debt": rng.normal(size=1000) - CHOSEN,
            "age": np.where(CHOSEN, rng.uniform(40, 50, 1000), rng.uniform(10, 80, 1000)),
            "home": np.where(rng.random(1000) < np.where(CHOSEN, 0.8, 0.3), "owner", "rent"),
            "weight": np.where(rng.random(1000) < 0.3 * CHOSEN, np.nan, rng.random(1000)),
            "joined": pd.Timestamp("2020-01-01")
            + pd.to_timedelta(rng.integers(300, size=1000) + 400 * CHOSEN, "D"),
        }
    )


def test_findings_are_true_of_the_rows_and_strongest_first():
    frame = table()
    found = Study(gf.load(frame)).describe(np.flatnonzero(CHOSEN))
    assert list(found) == ["column", "effect", "summary"] and found["effect"].is_monotonic_decreasing
    assert set(found["column"]) == set(frame) - {"noise"}
    effect, summary = (dict(zip(found["column"], found[name], strict=True)) for name in ("effect", "summary"))

    def difference(meets):
        return pytest.approx(meets[CHOSEN].mean() - meets[~CHOSEN].mean())

    assert summary["income"].startswith("income above 130: ") and effect["income"] == difference(
        frame.income > 130
    )
    assert summary["home"].startswith("home = owner") and effect["home"] == difference(frame.home == "owner")
    assert summary["weight"].startswith("weight missing") and effect["weight"] == difference(
        frame.weight.isna()
    )
    assert summary["age"].startswith("age above 40 and below 50: 100% of these rows")
    assert summary["joined"].startswith("joined after 2020-12-") and effect["joined"] == pytest.approx(1)
    assert summary["debt"].startswith("debt below")
    assert effect["debt"] == pytest.approx(ks_2samp(frame.debt[CHOSEN], frame.debt[~CHOSEN])[0], abs=0.05)


def test_a_number_a_category_and_a_word_that_say_the_same_have_one_effect():
    rng = np.random.default_rng(0)
    meets = rng.random(1000) < np.where(CHOSEN, 0.7, 0.1)
    attributes = {
        "number": meets + 0.5,
        "category": np.where(meets, "a", "b").astype(object),
        "text": np.where(meets, "this is a font of mine", "this is not of mine").astype(object),
    }
    found = Study(replace(gf.load(rng.random((1000, 3))), attributes=attributes)).describe(CHOSEN)
    assert set(found["column"]) == set(attributes) and np.ptp(found["effect"]) < 1e-9


@pytest.mark.parametrize(
    "make", [table, lambda: texts(1000)[0], lambda: np.random.default_rng(0).random((1000, 300))]
)
def test_rows_chosen_at_random_give_no_finding(make):
    study, rng = Study(gf.load(make())), np.random.default_rng(1)
    for size in [1, 5, 20, 100, 500, 990] * 4:
        assert study.describe(rng.choice(1000, size, replace=False)).empty


def test_one_shifted_column_is_found_among_many_beside_a_wild_cell():
    values = np.random.default_rng(0).normal(size=(1000, 500))
    values[:60, 123] += 1.5
    values[500, 123] = 1e9
    assert Study(gf.load(values)).describe(range(60))["column"].tolist() == ["124"]


def test_texts_are_described_by_their_words_and_not_by_their_vectors():
    data, topic = texts()
    found = Study(data).describe(topic == 0)
    assert set(found["column"]) == {"text"} and found["summary"][0].startswith('text has "font')


def test_large_data_is_sampled_and_says_so(monkeypatch):
    monkeypatch.setattr(describing, "_MOST_ROWS", 3000)
    values = np.random.default_rng(0).normal(size=(20_000, 3))
    values[:30, 1] += 20
    found = Study(gf.load(values)).describe(slice(30))
    assert found["effect"].tolist() == pytest.approx([1], abs=0.02) and "from a sample" in found["summary"][0]


def test_rows_are_given_as_numbers_or_as_a_mask():
    study = Study(gf.load(table()))
    wanted = study.describe(CHOSEN)
    for rows in (
        range(200),
        [*range(200)] * 2,
        set(range(200)),
        pd.Series(CHOSEN, dtype="boolean"),
        pd.RangeIndex(200),
    ):
        assert study.describe(rows).equals(wanted)
    assert study.describe([]).empty and study.describe(range(1000)).empty


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([1000], "no row 1000. Rows count from 0 to 999"),
        ([-1], "no row -1"),
        ([True, False], "one for each of the 1,000 rows"),
        ([0.5], "whole numbers"),
        ("abc", "whole numbers"),
        (None, "whole numbers"),
    ],
)
def test_wrong_rows_are_refused(rows, message):
    with pytest.raises(InputError, match=message):
        Study(gf.load(table())).describe(rows)


def test_ones_and_zeros_are_a_mask_and_so_is_a_comparison_with_gaps():
    gappy = pd.Series([9, None, 1, 9], dtype="Float64") > 5
    for mask in ([1, 0, 0, 1], np.array([1.0, 0, 0, 1]), gappy, gappy.astype("bool[pyarrow]")):
        assert describing.row_mask(mask, 4).tolist() == [True, False, False, True]
    assert describing.row_mask([1, 0], 4).tolist() == [True, True, False, False]


def test_an_unnamed_column_of_probabilities_is_called_by_its_class():
    shares = np.random.default_rng(0).dirichlet(np.ones(3), 300)
    found = Study(gf.load(shares, kind="probabilities"), {}).describe(shares[:, 1] > 0.3)
    assert found["column"][0] == "probability of 1"


def test_a_series_in_another_order_is_matched_to_the_rows_by_name(tmp_path):
    frame = table().rename(index="person {}".format)
    study, mask = gf.compare(frame, ["pca"], criteria=["stress"], dims=2), pd.Series(CHOSEN, frame.index)
    assert study.describe(mask[::-1]).equals(study.describe(CHOSEN))
    for name, color in (("given", frame["income"]), ("sorted", frame["income"].sort_values())):
        study.render(tmp_path / f"{name}.png", color=color)
    assert (tmp_path / "given.png").read_bytes() == (tmp_path / "sorted.png").read_bytes()
