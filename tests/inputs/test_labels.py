import numpy as np
import pandas as pd
import pytest

from glyphfold.errors import InputError
from glyphfold.inputs import load

X = np.random.default_rng(0).normal(size=(60, 3))


def spelt(categories):
    return [categories.names[code] if code >= 0 else None for code in categories.codes]


@pytest.mark.parametrize("name", ["NA", "None", "null"])
def test_a_class_that_is_really_called_na_survives(trees, written, name):
    text = trees.to_csv(index=False).replace("birch", name).replace("12.3,", "NA,")
    data = load(written(text), label="species")
    assert dict(zip(data.labels.names, data.labels.counts, strict=True)) == {name: 20, "oak": 20, "pine": 20}
    assert load(written(text), label="species", missing=name).labels.names == ("oak", "pine")


@pytest.mark.parametrize("gap", ["", "?", "NA", "n/a", None, np.nan])
@pytest.mark.parametrize("classes", [["a", "b"], [0, 1]])
def test_a_row_without_a_label_is_kept(gap, classes):
    labels = load(X, label=[gap, *(classes * 30)[1:]]).labels
    assert (labels.names, labels.codes[0]) == (tuple(map(str, classes)), -1)


def test_classes_are_sorted_as_numbers_or_as_words():
    assert load(X, label=[10.0, 9.0, -1.0] * 20).labels.names == ("-1", "9", "10")
    assert load(X, label=["b", "C", "a"] * 20).labels.names == ("a", "b", "C")


def test_letter_cases_can_be_kept_apart():
    assert load(X, label=["a", "A", "b"] * 20, keep_case=True).labels.names == ("A", "a", "b")


@pytest.mark.parametrize("values", [X[:, 0], (X[:, 0] * 1000).round()])
def test_measurements_are_a_colour_scale(values):
    data = load(X, label=values)
    assert data.labels is None
    np.testing.assert_array_equal(data.attributes[data.color_scale], values)


def test_many_numbered_classes_are_classes():
    assert len(load(np.zeros((3000, 2)), label=np.arange(3000) % 1000).labels.names) == 1000


def test_nominal_makes_classes_of_measurements(trees):
    assert len(load(trees, label="seeds", nominal="seeds").labels.names) == trees.seeds.nunique()


def test_too_many_classes_are_refused():
    with pytest.raises(InputError, match="limit is 10,000 classes"):
        load(np.zeros((10_100, 2)), label=[f"c{n}" for n in range(10_100)])


def test_a_column_of_an_array_can_be_the_label():
    data = load(np.column_stack([X, np.arange(60) % 2]), label=-1)
    assert (data.labels.names, data.values.shape) == (("0", "1"), (60, 3))


def test_a_label_taken_from_the_frame_is_not_also_a_feature(trees, assert_same):
    assert_same(load(trees, label=trees["species"]), load(trees, label="species"))


def test_a_series_is_matched_by_its_index(trees):
    named = trees.set_index(trees.index.map("t{}".format))
    labels = named.pop("species")
    assert spelt(load(named, label=labels[::-1]).labels) == list(labels)


@pytest.mark.parametrize("header", [[], ["class"], ["0"]])
@pytest.mark.parametrize("labels", [["oak", "scots pine"] * 30, ["1", "0"] * 30, ["rare", *"ab" * 29, "odd"]])
def test_labels_may_come_from_a_second_file(written, header, labels):
    assert spelt(load(X, label=str(written([*header, *labels]))).labels) == labels


def test_a_second_file_with_names_is_joined_by_them(trees, written):
    trees.insert(0, "tag", trees.index.map("t{}".format))
    labels = written(trees[["tag", "species"]][::-1].to_csv(index=False))
    assert spelt(load(trees.drop(columns="species"), label=labels).labels) == list(trees.species)
    assert spelt(load(X, label=written(trees.species.to_csv())).labels) == list(trees.species)


def test_labels_of_another_length_are_refused(written):
    for labels in ([0, 1] * 20, written(["class", *"ab" * 29, "a"]), written([*"ab" * 30, "a"], "more.csv")):
        with pytest.raises(InputError, match=r"gives \d+ rows"):
            load(X, label=labels)


@pytest.mark.parametrize(
    "classes", [["b", "C", "a"], [10, 9, 2], ["10", "9", "2"], [True, False], [0.5, -1.0]]
)
def test_bare_probabilities_are_in_scikit_learn_s_order(classes):
    labels = np.resize(classes, 60)
    certain = (labels[:, None] == np.unique(labels)).astype(float)
    for data in (
        load(certain, label=labels, kind="probabilities"),
        load(X, label=labels, probabilities=certain),
    ):
        assert spelt(data.predictions) == spelt(data.labels)
        assert [data.probability_names[at] for at in data.probabilities.argmax(axis=1)] == spelt(data.labels)


@pytest.mark.parametrize("style", ["{}", "p_{}", "P({})", "{} prob"])
def test_named_probabilities_are_matched_by_name(trees, style):
    columns = {
        style.format(name): 0.1 + 0.7 * (trees.species == name.lower()) for name in ("Pine", "Birch", "Oak")
    }
    for data in (
        load(trees.assign(**columns), label="species", probabilities=",".join(columns)),
        load(trees, label="species", probabilities=pd.DataFrame(columns)),
    ):
        assert (data.probability_names, len(data.columns)) == (("pine", "birch", "oak"), 4)
        assert spelt(data.predictions) == list(trees.species)


def test_probabilities_that_match_no_class_are_refused(trees):
    with pytest.raises(InputError, match="Name each column after its class"):
        load(trees, label="species", probabilities=pd.DataFrame(np.full((60, 3), 1 / 3), columns=[*"xyz"]))


def test_one_column_of_probabilities_is_for_the_class_it_names_or_the_second():
    labels, sure = ["ham", "spam"] * 30, np.array([0.1, 0.9] * 30)
    assert spelt(load(X, label=labels, probabilities=sure).predictions) == labels
    assert spelt(load(X, label=labels, probabilities=pd.Series(1 - sure, name="p_ham")).predictions) == labels


def test_predictions_share_the_labels_codes():
    data = load(X, label=["b", "c"] * 30, predictions=["B", "a", None] * 20)
    assert (data.predictions.names, list(data.predictions.codes[:3])) == (("b", "c", "a"), [0, 2, -1])
    with pytest.raises(InputError, match="share no class"):
        load(X, label=["b", "c"] * 30, predictions=[0, 1] * 30)


@pytest.mark.parametrize(
    "classes", [["1.1", "1.10", "1.2"], ["01", "1", "2"], ["Ann", "Nan", "Zoe"], ["1.0", "1.1", "2.0"]]
)
def test_labels_that_only_look_like_numbers_or_gaps_stay_as_typed(written, classes):
    labels = classes * 20
    for source, label in (
        (X, labels),
        (written(pd.DataFrame(X, columns=[*"abc"]).assign(y=labels).to_csv()), "y"),
    ):
        assert spelt(load(source, label=label).labels) == labels


def test_many_section_numbers_are_classes_and_not_a_scale():
    labels = [f"{chapter}.{section}" for chapter in (1, 2) for section in range(1, 13)] * 5
    assert spelt(load(np.tile(X, (2, 1)), label=labels).labels) == labels


def test_a_label_that_is_no_valid_text_is_escaped():
    words = pd.Index(["a\udcff", "b"], dtype=object)  # pandas' own strings refuse such text
    given = list(words) * 30
    for label in (
        given,
        np.array(given),
        pd.Series(given, dtype=object),
        pd.Categorical.from_codes([0, 1] * 30, words),
    ):
        assert load(X, label=label).labels.names == ("a\\udcff", "b")


def test_a_categorical_keeps_its_order_and_drops_what_no_row_has(tmp_path):
    sizes = pd.Categorical(["low", "high", "mid"] * 20, ["low", "mid", "high", *map(str, range(20_000))])
    frame = pd.DataFrame({"x": X[:, 0], "size": sizes, "y": sizes, "shown": sizes})
    frame.to_parquet(tmp_path / "a.parquet")
    for source in frame, tmp_path / "a.parquet":
        data = load(source, label="y", ignore="shown")
        orders = data.labels.names, data.columns[1].gradations, data.attributes["shown"].names
        assert orders == (("low", "mid", "high"),) * 3


@pytest.mark.parametrize("form", [list, pd.Categorical])
def test_2_sorts_before_10(form):
    assert load(X, label=form(["c10", "c2", "c1"] * 20)).labels.names == ("c1", "c2", "c10")


def test_classes_names_the_columns_of_probabilities():
    labels, certain = ["b", "c", "a"] * 20, np.eye(3)[np.arange(60) % 3]
    with pytest.raises(InputError, match=r"another order.*b,c,a.*--classes"):
        load(X, label=labels, probabilities=certain)
    assert (
        spelt(load(X, label=labels, probabilities=certain, classes=np.array([*"bca"])).predictions) == labels
    )
    assert spelt(load(certain[:, 0], kind="probabilities", classes="b").predictions)[:2] == ["b", "not b"]
    for classes, message in ("b,c", "2 different classes"), ("x,y,z", "shares no class"):
        with pytest.raises(InputError, match=message):
            load(X, label=labels, probabilities=certain, classes=classes)


@pytest.mark.parametrize(("rows", "count"), [(30, 2), (60, 12), (300, 3), (2000, 30)])
def test_a_poor_classifier_is_not_refused_and_a_fair_one_in_another_order_is(rows, count):
    random = np.random.default_rng(0)
    labels = np.arange(rows) % count
    for _ in range(20):
        load(random.dirichlet(np.ones(count), rows), labels, kind="probabilities")
    votes = np.eye(count)[np.where(random.random(rows) < 0.95, (labels + 1) % count, labels)]
    with pytest.raises(InputError, match="another order"):
        load(votes, labels, kind="probabilities")
