"""Labels, probabilities and positions that come apart from the data must meet the right rows."""

import io

import numpy as np
import pandas as pd
import pytest

import glyphfold as gf
from glyphfold.inputs import read_positions

RNG = np.random.default_rng(0)
FRAME = pd.DataFrame(RNG.random((30, 2)), columns=["a", "b"])
KINDS = pd.Series(np.arange(30) % 3, name="kind")
NAMED = FRAME.set_axis([f"p{row}" for row in range(30)])
SHUFFLED = RNG.permutation(30)


@pytest.mark.parametrize(("frame", "label"), [(FRAME.iloc[SHUFFLED], KINDS), (FRAME, KINDS.iloc[SHUFFLED])])
def test_a_default_index_beside_a_shuffled_one_is_refused(frame, label):
    with pytest.raises(gf.GlyphfoldError, match="two ways"):
        gf.load(frame, label=label)
    assert list(gf.load(frame, label=label.loc[frame.index]).labels.codes) == list(frame.index % 3)
    assert list(gf.load(frame.to_numpy(), label=label).labels.codes) == list(label)


def test_positions_are_matched_by_row_name(tmp_path):
    NAMED.iloc[SHUFFLED].to_csv(tmp_path / "xy.csv", index_label="id")
    for source in (tmp_path / "xy.csv", NAMED.iloc[SHUFFLED]):
        positions, notes = read_positions(source, gf.load(NAMED))
        assert positions == pytest.approx(NAMED.to_numpy())
        assert "by name" in notes[-1]


@pytest.mark.parametrize(
    ("data", "layout"),
    [
        (FRAME, FRAME.iloc[SHUFFLED]),
        (FRAME.iloc[SHUFFLED], FRAME.reset_index(names="id")),
        (NAMED, NAMED.iloc[SHUFFLED].rename(index={"p3": "q3"})),
    ],
)
def test_positions_that_could_be_matched_in_two_ways_are_refused(data, layout):
    with pytest.raises(gf.GlyphfoldError, match="same order"):
        read_positions(layout, gf.load(data))


@pytest.mark.parametrize("column", ["kind", "cluster"])
def test_a_column_of_classes_is_no_axis(tmp_path, column):
    FRAME.assign(**{column: KINDS}).to_csv(tmp_path / "xy.csv", index=False)
    study = gf.compare(gf.load(FRAME, label=KINDS), [], layouts=[tmp_path / "xy.csv"], criteria=[])
    assert study.layouts["xy"].dims == 2
    assert study.layouts["xy"].notes[0] == "Read from the columns a, b of xy.csv."


def test_a_stray_column_among_probabilities_is_named():
    votes = pd.DataFrame(np.eye(3)[KINDS], columns=["p0", "p1", "p2"]).assign(truth=KINDS)
    with pytest.raises(gf.GlyphfoldError, match="above 1 in truth"):
        gf.load(FRAME, label=KINDS, probabilities=votes)


def test_positions_may_come_from_a_stream_that_can_be_read_only_once():
    stream = io.StringIO(FRAME.assign(kind=KINDS).to_csv(index=False))
    assert read_positions(stream, gf.load(FRAME, label=KINDS))[0] == pytest.approx(FRAME.to_numpy())


def test_a_first_column_of_classes_is_not_passed_over_as_a_counter():
    with pytest.raises(gf.GlyphfoldError, match="has 2 columns"):
        gf.load(FRAME, label=pd.DataFrame({"kind": KINDS, "batch": np.arange(30) % 2}))


def test_a_second_source_may_be_matched_by_a_column_that_is_a_feature():
    given = pd.DataFrame({"b": FRAME.b, "name": NAMED.index}).iloc[SHUFFLED].to_dict("list")
    assert list(gf.load(FRAME, names=given).row_names) == list(NAMED.index)


TAGS = list(NAMED.index)
ABOUT = pd.DataFrame({"tag": TAGS, "kind": KINDS, "p": 1.0, "q": 0.0, "visit": np.arange(30) // 5})


def second_sources(about, tmp_path):
    """The same table as a frame with an index, a frame with a column of names, and files."""
    about.to_csv(tmp_path / "a.csv", index=False)
    about.set_index("tag").to_csv(tmp_path / "b.tsv", sep="\t", index_label=False)
    about.set_index("tag").to_parquet(tmp_path / "c.parquet")
    return about.set_index("tag"), about.reset_index(drop=True), *tmp_path.iterdir()


@pytest.mark.parametrize("purpose", ["label", "group", "predictions", "names", "metadata"])
def test_every_second_source_is_matched_by_name_and_extra_rows_are_counted(tmp_path, purpose):
    about = pd.concat([ABOUT, ABOUT[:2].assign(tag=["x", "y"])])[["tag", "kind"]].sample(
        frac=1, random_state=0
    )
    for source in second_sources(about, tmp_path):
        for data in NAMED, NAMED.rename_axis("sample").reset_index():
            data = gf.load(data, **{purpose: source})
            found = data.labels or data.groups or data.predictions
            found = found.texts() if found else data.attributes.get("kind", data.row_names)
            assert [int(word) for word in found] == list(KINDS)
            assert "2 more are left out" in data.summary()


def test_probabilities_are_matched_by_name(tmp_path):
    votes = pd.DataFrame(np.eye(3)[KINDS], columns=["p0", "p1", "p2"]).assign(tag=TAGS).iloc[SHUFFLED]
    for source in second_sources(votes, tmp_path):
        assert list(gf.load(NAMED, label=KINDS, probabilities=source).predictions.codes) == list(KINDS)


@pytest.mark.parametrize("spelling", ["{}-1", "X{}"])
@pytest.mark.parametrize("purpose", ["label", "names", "metadata", "probabilities"])
def test_names_that_disagree_never_fall_back_to_order(tmp_path, spelling, purpose):
    for source in second_sources(ABOUT[["tag", "p"]].assign(tag=ABOUT.tag.map(spelling.format)), tmp_path):
        with pytest.raises(gf.GlyphfoldError, match=f"'p0'.*'{spelling.format('p0')}'"):
            gf.load(NAMED, **{purpose: source})


def test_a_name_that_stands_twice_is_refused_unless_the_order_is_the_same():
    twice = NAMED.rename(index={"p3": "p2"})
    assert list(gf.load(twice, label=KINDS.set_axis(twice.index)).labels.codes) == list(KINDS)
    for data, index in (twice, twice.index[::-1]), (NAMED[4:], [*TAGS[:3], "p9", *TAGS[4:]]):
        with pytest.raises(gf.GlyphfoldError, match="name of its own"):
            gf.load(data, label=KINDS.set_axis(index))


def test_a_part_of_a_frame_is_matched_by_its_index():
    part = FRAME.iloc[SHUFFLED[:20]]
    assert list(gf.load(part, label=KINDS).labels.codes) == list(part.index % 3)
    assert list(gf.load(part, label=KINDS[:20]).labels.codes) == list(KINDS[:20])
    with pytest.raises(gf.GlyphfoldError, match="named otherwise"):
        gf.load(part, label=KINDS.iloc[SHUFFLED[10:]])


def test_numbers_that_identify_are_names(written):
    data = written(FRAME.assign(id=SHUFFLED + 1).to_csv(index=False), "data.csv")
    labels = written(pd.DataFrame({"id": range(1, 31), "kind": KINDS}).to_csv(), "labels.csv")
    assert list(gf.load(data, label=labels).labels.codes) == list(SHUFFLED % 3)


def test_a_table_of_patients_describes_their_visits():
    patients = pd.DataFrame({"patient_id": range(10, 0, -1), "arm": ["drug", "none"] * 5})
    data = gf.load(FRAME.assign(patient_id=np.arange(30) // 3 + 1), metadata=patients, label="arm")
    assert (list(data.labels.texts()[::3]), data.groups.name) == (["none", "drug"] * 5, "patient_id")


def test_metadata_gives_any_detail_and_no_feature(written):
    about = written(ABOUT.assign(cost=np.arange(30) / 4).to_csv(index=False, sep=";", decimal=","))
    for source in FRAME.to_numpy(), FRAME:
        data = gf.load(source, metadata=about, label="kind", names="tag", group="visit", predictions="kind")
        assert (len(data.columns), list(data.row_names), len(data.groups.names)) == (2, TAGS, 6)
        assert list(data.attributes["cost"][:2]) == [0, 0.25]
    assert len(gf.load(FRAME, metadata=FRAME[["b"]]).columns) == 1
    with pytest.raises(gf.GlyphfoldError, match="--metadata"):
        gf.load(FRAME, label=about)


def test_rows_without_names_take_the_first_second_source_s():
    data = gf.load(FRAME.to_numpy(), label=KINDS.set_axis(TAGS))
    assert read_positions(NAMED.iloc[SHUFFLED], data)[0] == pytest.approx(FRAME.to_numpy())


@pytest.mark.parametrize("first", ['"', "#", "null", "[PAD]", "a,b"])
def test_a_list_of_names_is_read_literally(written, first):
    words = [first, '"', " the", "NA", '"quoted"', "#1", ",", "1,000", "x;y", *TAGS[9:]]
    assert list(gf.load(FRAME, names=written(words, "vocab.txt")).row_names) == words
    assert (
        list(gf.load(FRAME, names=written(pd.Series(words, name="word").to_csv(index=False))).row_names)
        == words
    )
    table = written(["word\tcount", *(f"{word}\t{row}" for row, word in enumerate(words))], "meta.tsv")
    assert list(gf.load(FRAME, metadata=table, names="word").row_names) == words


def test_one_name_too_many_is_not_taken_for_a_header(written):
    with pytest.raises(gf.GlyphfoldError, match="gives 31 rows"):
        gf.load(FRAME, names=written([*TAGS, "p30"], "names.txt"))


def test_later_changes_to_what_was_given_change_nothing():
    x, votes, xy = FRAME.to_numpy(copy=True), np.eye(3)[KINDS], FRAME.to_numpy(copy=True)
    pictures, extra = np.ones((30, 2, 2), np.uint8), pd.DataFrame({"cost": np.arange(30) / 4})
    data = gf.load(x, probabilities=votes, pictures=pictures, metadata=extra)
    study = gf.compare(data, [], layouts={"own": xy}, criteria=[])
    for array in x, votes, xy, pictures, extra.cost.to_numpy():
        array.flags.writeable = True
        array[...] = 0
    kept = (
        data.values,
        data.probabilities,
        data.pictures,
        data.attributes["cost"],
        study.layouts["own"].positions,
    )
    assert all(array.any() for array in kept)


def test_names_count_for_more_than_a_count_that_both_sides_have():
    about = ABOUT[["tag", "kind"]].iloc[SHUFFLED].assign(id=range(30))[["id", "tag", "kind"]]
    data = gf.load(FRAME.assign(id=range(30), tag=TAGS), metadata=about, label="kind")
    assert list(data.labels.codes) == list(KINDS)


@pytest.mark.parametrize(
    ("title", "spelling"), [("sample", "10{}"), ("well", "{}A"), ("url", "https://" + "x" * 40 + "/{}")]
)
def test_names_may_be_numbers_or_long(title, spelling):
    about = pd.DataFrame({title: [spelling.format(row) for row in range(30)], "kind": KINDS})
    with pytest.raises(gf.GlyphfoldError, match="named otherwise"):
        gf.load(NAMED, metadata=about)


def test_a_label_that_is_also_a_column_of_the_data_is_no_feature():
    frame = NAMED.assign(kind=KINDS.to_numpy())
    assert len(gf.load(frame, label=frame.kind.iloc[SHUFFLED]).columns) == 2


@pytest.mark.parametrize(("name", "separator"), [("a.tsv", "\t"), ("a.txt", ","), ("a.csv", ";")])
@pytest.mark.parametrize("columns", [["kind"], ["kind", "text"]])
def test_metadata_may_be_one_column_or_hold_line_breaks(written, name, separator, columns):
    about = pd.DataFrame({"kind": [*"abc"] * 10, "text": [f'Say "{tag}",\nthen\nstop' for tag in TAGS]})[
        columns
    ]
    data = gf.load(FRAME, metadata=written(about.to_csv(sep=separator, index=False), name), label="kind")
    assert list(data.labels.codes) == list(KINDS)


def test_a_second_file_s_first_line_is_settled_by_the_data_s_rows(written):
    bare = written([f"{tag},{kind}" for tag, kind in zip(TAGS, ["rare", *"ab" * 14, "a"], strict=True)][::-1])
    assert gf.load(NAMED, label=bare).labels.texts()[0] == "rare"
    numbered = written(pd.DataFrame(np.eye(3, dtype=int)[KINDS]).to_csv(index=False))
    assert list(gf.load(FRAME, probabilities=numbered).predictions.codes) == list(KINDS)


@pytest.mark.parametrize("sample", [None, 10])
@pytest.mark.parametrize("index", [pd.RangeIndex(100, 160, 2), pd.RangeIndex(30, name="id")])
def test_a_range_that_pandas_saved_in_parquet_names_the_rows(tmp_path, index, sample):
    FRAME.set_axis(index).to_parquet(tmp_path / "a.parquet", row_group_size=7)
    data = gf.load(tmp_path / "a.parquet", label=KINDS.set_axis(index).iloc[SHUFFLED], sample=sample)
    assert (list(data.labels.codes), list(data.row_names)) == (list(KINDS), list(index.astype(str)))


def test_a_default_index_in_parquet_is_as_ambiguous_as_in_its_frame(tmp_path):
    FRAME.to_parquet(tmp_path / "a.parquet")
    with pytest.raises(gf.GlyphfoldError, match="two ways"):
        gf.load(tmp_path / "a.parquet", label=KINDS.iloc[SHUFFLED])


def test_a_dict_gives_a_label_for_each_name():
    label = {NAMED.index[row]: KINDS[row] for row in SHUFFLED}
    assert list(gf.load(NAMED, label=label).labels.codes) == list(KINDS)


def test_pictures_in_a_series_or_a_frame_are_matched_by_name():
    pictures = np.arange(30, dtype=np.uint8).repeat(16).reshape(30, 4, 4)
    for given in pd.Series(list(pictures), NAMED.index), pd.DataFrame(pictures.reshape(30, 16), NAMED.index):
        np.testing.assert_array_equal(gf.load(NAMED, pictures=given.iloc[SHUFFLED]).pictures, pictures)
        with pytest.raises(gf.GlyphfoldError, match="named otherwise"):
            gf.load(NAMED, pictures=given.rename(index=str.upper))


@pytest.mark.parametrize("title", ["", "#SampleID"])
def test_sample_names_that_look_like_fractions_are_no_feature(tmp_path, title):
    names = pd.Index([f"10317.{row:06}" for row in range(30)], name=title)
    FRAME.set_axis(names).to_csv(tmp_path / "a.csv")
    data = gf.load(tmp_path / "a.csv", label=KINDS.set_axis(names).iloc[SHUFFLED])
    assert (data.values.shape, list(data.row_names)) == ((30, 2), list(names))
    assert list(data.labels.codes) == list(KINDS)
