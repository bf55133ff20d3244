from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import glyphfold as gf
from glyphfold.results import Explanation, Layout, Results, Score
from glyphfold.results.sharing import shareable, without_folders


def study(labels=("oak", "ash"), jobs=("nurse", "clerk")):
    """The first row has the last label and the last job."""
    table = pd.DataFrame({"km/h": np.arange(40.0) ** 2})
    table["job"], table["tree"] = ([names[-1], *np.resize(names[:2], 39)] for names in (jobs, labels))
    return Results(gf.load(table, label="tree"))


@pytest.mark.parametrize(
    ("given", "shown"),
    [
        ("glyphfold compare /home/ann/a.csv -o ../ann/s.h5", "glyphfold compare a.csv -o s.h5"),
        (
            "glyphfold compare 'ann smith/a b.csv' --pictures ann/faces/",
            "glyphfold compare 'a b.csv' --pictures faces/",
        ),
        (r'glyphfold score "C:\Users\Ann Smith\s.h5"', 'glyphfold score "s.h5"'),
        (
            "glyphfold compare a.csv --layout=mine=~/ann/xy.npy",
            "glyphfold compare a.csv --layout=mine=xy.npy",
        ),
        ("glyphfold compare ann/ward=3/a.parquet", "glyphfold compare a.parquet"),
        ("glyphfold compare /ann/ward=3/day=4/a.parquet", "glyphfold compare a.parquet"),
        (
            "glyphfold compare a.h5 --key obsm/X --ignore km/h",
            "glyphfold compare a.h5 --key obsm/X --ignore km/h",
        ),
        (
            "glyphfold compare a.csv --missing 'ring 555' -m pca",
            "glyphfold compare a.csv --missing ... -m pca",
        ),
        (
            "glyphfold compare a.csv '--missing=ring 555' -m pca",
            "glyphfold compare a.csv --missing=... -m pca",
        ),
        (
            "gf.load('ann/a.csv', missing=['ring (555)', 'x'], label='y')",
            "gf.load('a.csv', missing=..., label='y')",
        ),
        (r"gf.load('C:\\ann\\a.csv', missing='ring 555')", "gf.load('a.csv', missing=...)"),
    ],
)
def test_commands_lose_folders_and_cells(given, shown):
    assert shareable(replace(study(), commands=[given])).commands == [shown]


@pytest.mark.parametrize(
    ("given", "shown"),
    [
        (r"From C:\secret\y.csv in km/h", "From y.csv in km/h"),
        ("Cannot open '/home/top secret/cache.bin'", "Cannot open 'cache.bin'"),
        ("Labels are from ann/wards/y.csv.", "Labels are from y.csv."),
        ("start=~/secret/start.npy", "start=start.npy"),
        ("It took 1/2.5 of the rows and/or a / b.", "It took 1/2.5 of the rows and/or a / b."),
    ],
)
def test_sentences_lose_folders_only(given, shown):
    assert without_folders(given) == shown


def test_rare_classes_and_categories_lose_their_names_everywhere():
    results = study(("oak", "ash", "baobab"), ("nurse", "clerk", "astronaut"))
    weights = {"job=astronaut": 0.5, "job=nurse": 0.25}
    meaning = Explanation("baobab if x > 1", weights, ('x["job"] == "astronaut"',))
    notes, centres = ("The class baobab has one row.",), {"baobab": np.zeros(2), "oak": np.ones(2)}
    layout = Layout("a", np.zeros((40, 2)), "lda", notes=notes, centres=centres, explanation=meaning)
    results.layouts["a"] = replace(layout, axes=("baobab or not", "oak or not"))
    results.scores.append(Score("a", "knn", 0.5, note="Without 'baobab'.", per_class={"baobab": 0, "oak": 1}))
    results.failures["b"] = results.left_out["c"] = "No astronaut fits."
    results.commands.append("glyphfold compare a.csv -m linear:first=baobab")

    shared = shareable(results)
    (layout,) = shared.layouts.values()
    parts = (layout, layout.explanation, layout.axes, layout.centres, shared.scores, shared.data.summary())
    text = repr((*parts, shared.failures, shared.left_out, shared.commands))
    assert "baobab" not in text and "astronaut" not in text
    assert layout.explanation.weights == {"job=rare category 1": 0.5, "job=nurse": 0.25}
    assert set(shared.data.labels.names) == {"oak", "ash", "rare class 1"}
    assert shareable(results, categories=False).layouts["a"].explanation == meaning


def test_a_rare_class_that_is_a_number_spoils_no_figure():
    results = study(("1", "2", "3"))
    results.failures["a"] = "In 3 of 3.5 runs, class 3 and '3' had 0.3."
    assert shareable(results).failures["a"] == "In 3 of 3.5 runs, class (rare) and '(rare)' had 0.3."


def test_layouts_that_differ_only_by_a_folder_stay_apart():
    results = study()
    for name in ("m:start=/a/s.npy", "m:start=/b/s.npy"):
        results.layouts[name] = Layout(name, np.zeros((40, 2)), notes=("No position for 'Ann'.",))
        results.scores.append(Score(name, "knn"))
        results.winner = name
    shared = shareable(results)
    assert list(shared.layouts) == [s.layout for s in shared.scores] == ["m:start=s.npy", "m:start=s.npy-2"]
    assert shared.winner == "m:start=s.npy-2" and not shared.layouts[shared.winner].notes
