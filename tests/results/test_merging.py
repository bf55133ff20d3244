from dataclasses import fields, replace

import numpy as np
import pandas as pd
from tests.store.studies import assert_same, full, plain

import glyphfold as gf
from glyphfold.dataset import Categories
from glyphfold.results import Results, Score, Trial
from glyphfold.results.merging import difference, merged, with_gradations

PATIENTS = Categories("patient", np.arange(50, dtype=np.int32) // 2, tuple(map(str, range(25))))


def test_no_field_is_lost_whichever_study_has_it():
    study = full()
    unset = [f.name for f in fields(Results) if not getattr(study, f.name)]
    assert not unset, "give these a value in full(), so that saving and merging are tested on them"
    kept = ("values", "columns", "named", "metric", "space", "labels", "groups", "source", "notes")
    bare = Results(type(study.data)(**{name: getattr(study.data, name) for name in kept}))
    for pair in ((study, bare), (bare, study), (study, full())):
        assert_same(study, merged(*pair))


def test_the_newer_search_names_the_winner_under_its_stored_name():
    old, new = plain("umap"), plain("umap")
    new.layouts["umap"] = replace(new.layouts["umap"], positions=-new.data.values)
    old.winner, old.trials = "umap", [Trial("umap", {"neighbors": 5})]
    new.winner, new.trials = "umap", [Trial("umap", {"neighbors": 9})]
    both = merged(old, new)
    assert both.winner == "umap-2" and both.trials == old.trials + new.trials


def test_classes_listed_in_another_order_are_the_same_labels():
    old, new = plain(), plain()
    labels = Categories("kind", 1 - old.data.labels.codes, ("b", "a"), ("#0000bb", "#0000aa"))
    new.data = replace(new.data, labels=labels, predictions=Categories("p", labels.codes, ("b", "a", "c")))
    assert difference(old.data, new.data) == ""
    data = merged(old, new).data
    assert data.labels.names == ("a", "b") and data.labels.colors == ("#0000aa", "#0000bb")
    assert data.predictions.names == ("a", "b", "c")
    assert np.array_equal(data.predictions.codes, old.data.labels.codes)


def test_scores_that_ignored_the_groups_are_kept_but_not_ranked():
    loose, grouped = plain("pca"), plain("pca")
    loose.scores.append(Score("pca", "knn", 0.99, reads_labels=True, aspect="classes"))
    loose.cautions = ["patient looks like a group."]
    grouped.data = replace(grouped.data, groups=PATIENTS)
    grouped.scores.append(Score("pca", "knn", 0.5, reads_labels=True, aspect="classes"))
    for both in (merged(loose, grouped), merged(grouped, loose)):
        found = {score.criterion: (score.value, score.ranked) for score in both.scores}
        assert found == {"stress": (0.5, True), "knn": (0.5, True), "knn (group=none)": (0.99, False)}
        assert both.data.groups is PATIENTS and both.cautions == []


def test_a_score_with_other_options_than_any_stored_one_is_not_ranked_with_them():
    old, new = plain("pca"), plain("mds")
    old.scores = [Score("pca", "lcmc:ties=1", 0.5, options={"k": 5, "ties": 1})]
    new.scores = [Score("mds", "lcmc:ties=1", 0.5, options={"k": 100, "ties": 1})]
    assert [score.criterion for score in merged(old, new).scores] == ["lcmc:ties=1", "lcmc:ties=1,k=100"]


def test_layouts_of_two_readings_that_order_the_categories_differently_both_place_rows(tmp_path):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": rng.random(40), "y": rng.random(40), "size": rng.choice(list("SML"), 40)})
    data = gf.load(frame)
    gf.compare(data, ["pca"], criteria=[], dims=2).save(tmp_path / "a.h5")
    reordered = with_gradations(data, {"size": ("S", "L", "M")})
    assert not np.array_equal(reordered.values, data.values)
    gf.compare(reordered, ["pca"], criteria=[], dims=3).save(tmp_path / "a.h5")
    study = gf.open(tmp_path / "a.h5")
    assert len(study.layouts) == 2
    for layout in study.layouts.values():
        np.testing.assert_allclose(layout.transform(frame), layout.positions, atol=1e-6)
