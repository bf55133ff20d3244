import sys

import pandas as pd
import pytest
from examples import reproduce_saidov

import glyphfold as gf


@pytest.fixture(scope="module")
def table(shared_data):
    return pd.read_csv(shared_data("echocardiogram-108.csv"))


@pytest.mark.parametrize(
    ("space", "figures"),
    [
        ("original", (0.491234, 0.833910, 0.599113)),
        ("expanded", (0.448867, 0.833910, 0.570084)),
        ("reduced", (0.921110, 0.782006, 0.877318)),
    ],
)
def test_compactness_gives_table_2(table, space, figures):
    score = gf.score(gf.load(table, label="class", metric="zhuravlev", space=space), None, ["compactness"])[
        "compactness"
    ]
    found = score.per_class["K1"], score.per_class["K2"], score.value
    assert all(cut_off <= value < cut_off + 1e-6 for cut_off, value in zip(figures, found, strict=True))


@pytest.mark.parametrize(("space", "weight"), [("original", 0.748106), ("expanded", 0.787037)])
def test_the_leading_latent_weight_is_that_of_table_1_in_any_order(table, space, weight):
    for seed in range(3):
        shuffled = table.sample(frac=1, random_state=seed).sample(frac=1, axis=1, random_state=seed)
        data = gf.load(shuffled, label="class", metric="zhuravlev", space=space)
        score = gf.score(data, gf.embed(data, "nonlinear"), ["interval-weight"])["interval-weight"]
        assert weight <= score.value < weight + 1e-6


def test_the_example_says_which_tables_agree(table, shared_data, monkeypatch, capsys):
    raw = shared_data("echocardiogram.data")
    pd.testing.assert_frame_equal(
        reproduce_saidov.sample(raw)[table.columns], table, check_dtype=False, atol=0.005
    )
    monkeypatch.setattr(sys, "argv", ["reproduce_saidov.py", str(raw)])
    reproduce_saidov.main()
    printed = capsys.readouterr().out
    assert "Table 1: partly reproduced (2 of" in printed
    assert "Table 2: reproduced" in printed
    assert all(f"Table {number}: not reproduced" in printed for number in (3, 4, 5, 6))
