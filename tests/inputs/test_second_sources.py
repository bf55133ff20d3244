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
