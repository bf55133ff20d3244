from dataclasses import replace

import numpy as np
import pytest
from benchmarks.analysis import cleanlab_doubts, flipped, our_doubts
from sklearn import datasets
from sklearn.metrics import average_precision_score
from sklearn.preprocessing import scale
from tests.analysis.studies import blobs, texts

import glyphfold as gf
from glyphfold.errors import InputError, NotApplicableError
from glyphfold.study import Study


@pytest.mark.parametrize("name", ["digits", "wine", "breast_cancer"])
def test_flipped_labels_are_found_at_least_as_well_as_by_cleanlab(name):
    values, truth = getattr(datasets, f"load_{name}")(return_X_y=True)
    values = values if name == "digits" else scale(values)
    found = [
        [average_precision_score(wrong, find(values, labels)) for find in (our_doubts, cleanlab_doubts)]
        for labels, wrong in (flipped(truth, seed) for seed in range(3))
    ]
    ours, theirs = np.mean(found, axis=0)
    assert ours >= theirs


def test_a_wrong_label_comes_with_its_name_text_and_suggestion():
    data, topic = texts()
    labels = np.array(["fonts", "games", "mail"], object)[topic]
    labels[4], labels[5] = "mail", None
    names = np.array([f"p{row}" for row in range(300)], object)
    data = replace(data, labels=gf.load(data.values, label=labels).labels, row_names=names)
    (line,) = Study(data).doubts("label").to_dict("records")
    assert line.pop("doubt") > 0.99
    assert line == {
        "row": 4,
        "name": "p4",
        "label": "mail",
        "suggested": "games",
        "text": data.attributes["text"][4],
    }


def test_probabilities_beside_the_features_are_used():
    rng, truth = np.random.default_rng(0), np.arange(400) % 2
    labels, wrong = flipped(truth, 0)
    data = gf.load(rng.normal(size=(400, 5)), label=labels)
    told = replace(data, probabilities=0.05 + 0.9 * np.eye(2)[1 - truth], probability_names=("1", "0"))
    assert wrong[Study(told).doubts()["row"][:20]].all()
    assert wrong[Study(data).doubts()["row"][:20]].sum() < 6


def test_eleven_copies_give_ten_lines_that_lead_to_the_first():
    values, blob = blobs(columns=20)
    values[30:63:3] = values[30]
    values[200] = values[101] + 1e-3
    values[250] = values[8]
    found = Study(gf.load(values, label=blob)).doubts("twin")
    assert list(found) == ["row", "twin", "distance", "conflict", "name"]
    pairs = [(250, 8), *((row, 30) for row in range(33, 63, 3)), (200, 101)]
    assert list(zip(found["row"], found["twin"], strict=True)) == pairs
    assert found["distance"].tolist() == pytest.approx([0] * 11 + [1e-3 * 20**0.5], rel=1e-3)
    assert found["conflict"].tolist() == [True] + [False] * 11


def test_more_near_copies_than_neighbours_are_one_set():
    values = np.random.default_rng(0).normal(size=(500, 10))
    values[:40] = values[0] + 1e-3 * values[:40]
    found = Study(gf.load(values)).doubts("twin")
    assert sorted(found["row"]) == list(range(1, 40)) and set(found["twin"]) == {0}


@pytest.mark.parametrize("columns", [1, 2, 3, 10, 200])
def test_rows_that_are_near_by_chance_are_not_twins(columns):
    assert Study(gf.load(np.random.default_rng(0).normal(size=(1500, columns)))).doubts("twin").empty


def test_outliers_come_first_even_as_copies_or_between_clusters():
    values, _ = blobs()
    values[5] = 0
    values[[20, 40]] = 60
    found = Study(gf.load(values)).doubts("outlier")
    assert list(found) == ["row", "name", "doubt"] and len(found) < 20
    assert set(found["row"][:2]) == {20, 40} and found["row"][2] == 5 and found["doubt"][2] > 3


@pytest.mark.parametrize("kind", ["label", "outlier"])
def test_row_order_changes_no_doubt(kind):
    values, labels = datasets.load_wine(return_X_y=True)
    order = np.random.default_rng(0).permutation(len(values))
    one, other = (Study(gf.load(values[rows], label=labels[rows])).doubts(kind) for rows in (..., order))
    assert len(one) and one.equals(other.assign(row=order[other["row"]]))


def test_what_cannot_be_doubted_is_refused_with_the_remedy():
    study = Study(gf.load(blobs()[0]))
    with pytest.raises(NotApplicableError, match='"twin" or "outlier"'):
        study.doubts("label")
    with pytest.raises(InputError, match="Did you mean 'twin'"):
        study.doubts("twins")
