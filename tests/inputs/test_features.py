import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from glyphfold.errors import InputError
from glyphfold.inputs import load

NAN = np.nan


def with_column(cells, name="it", **options):
    """Load a column beside an ordinary one."""
    return load(pd.DataFrame({"size": np.linspace(0.1, 0.9, len(cells)), name: cells}), **options)


def feature_names(data):
    return [column.name for column in data.columns]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ([" 1.5", "2e3 ", "−4", "１２"], [1.5, 2000, -4, 12]),
        (["$1,200.50", "($3.00)", "-$4"], [1200.5, -3, -4]),
        (["1 234,5", "1\u00a0000", "0,25"], [1234.5, 1000, 0.25]),
        (["1'234.5", "12,34,567.5", "7-"], [1234.5, 1234567.5, -7]),
        (["45%", "7.5 %", "NA"], [0.45, 0.075, NAN]),
        (["1 year", "2 years", "10 years"], [1, 2, 10]),
        (["1.5", "2,5", "3.25"], [1.5, 2.5, 3.25]),
        (["1.5", "n/a", "NULL", "-", "#REF!", " ", "None", "."], [1.5, *[NAN] * 7]),
        ([1.5, "2.5", None], [1.5, 2.5, NAN]),
        ([1.5, np.inf, -np.inf], [1.5, NAN, NAN]),
        (pd.array([4, None, 4], "Int64"), [4, NAN, 4]),
        (["06:00", "6:00 PM", "12:00:00"], [0.25, 0.75, 0.5]),
        (pd.to_timedelta([12, None, 36], "h"), [0.5, NAN, 1.5]),
    ],
)
def test_numbers_are_read_as_people_write_them(cells, expected):
    data = with_column(cells)
    assert not data.columns[1].nominal
    np.testing.assert_allclose(data.values[:, 1], expected)


@pytest.mark.parametrize(
    "style",
    [
        "%Y-%m-%d",
        "%d/%m/%Y",
        "%m/%d/%Y",
        "%d.%m.%y",
        "%Y/%m/%d %H:%M",
        "%d %b %Y",
        "%B %d, %Y",
        "%Y-%m-%dT%H:%M:%SZ",
        "%m/%d/%Y %I:%M %p",
        None,
    ],
)
def test_dates_are_days_since_1970(style):
    dates = pd.to_datetime(pd.Series(["2024-02-01", None, "1999-12-25"]))
    data = with_column(dates.dt.strftime(style) if style else dates)
    assert data.columns[1].is_time
    np.testing.assert_array_equal(data.values[:, 1], [19754, NAN, 10950])


def test_a_doubtful_date_order_is_settled_by_the_option():
    cells = ["01/02/2024", "03/04/2024", "01/01/2024"]
    with pytest.raises(InputError, match="--dates dmy"):
        with_column(cells)
    assert [with_column(cells, dates=order).values[0, 1] for order in ("dmy", "mdy")] == [19754, 19724]
    assert list(with_column(cells, ignore="it").attributes["it"]) == cells


@pytest.mark.parametrize("numbers", [np.arange(40) / 4, np.arange(40) % 2, np.arange(3000) / 8])
def test_one_stray_word_is_reported_and_leaves_a_column_of_numbers(numbers):
    cells = [*map(str, numbers)]
    cells[6] = "ca. 7"
    data = with_column(cells)
    assert (data.columns[1].nominal, list(data.gaps)) == (False, [0, 1])
    assert "'ca. 7' (row 6)" in data.summary()


@pytest.mark.parametrize(
    "cells",
    [
        ["2", "3", "4", "5more"],
        ["1st", "2nd", "3rd"],
        ["18-24", "25-34"],
        [True, False],
        ["+", "-"],
        ["AA", "Aa", "aa"],
    ],
)
def test_categories_that_resemble_something_else_stay_categories(cells):
    assert set(with_column(cells * 10).columns[1].gradations) == set(map(str, cells))


def test_nominal_and_ignore_override(trees):
    data = load(trees.assign(zip=[10, 9, 100] * 20), nominal="ZIP", ignore="seeds,species")
    assert feature_names(data) == ["height m", "girth cm/2", "région", "zip"]
    assert data.columns[-1].gradations == ("9", "10", "100")
    np.testing.assert_array_equal(data.attributes["seeds"], trees["seeds"])


def test_a_pandas_category_of_numbers_is_nominal():
    assert with_column(pd.Categorical([3, 1, None, 3])).columns[1].gradations == ("1", "3")


def test_pandas_intervals_and_periods_are_read_as_they_print():
    assert with_column(pd.cut([1, 2, 7, 8], [0, 5, 10])).columns[1].gradations == ("(0, 5]", "(5, 10]")
    assert list(with_column(pd.period_range("1970", periods=2, freq="M")).values[:, 1]) == [0, 31]


def test_placeholders_can_be_declared_gaps():
    assert list(with_column([1.5, -999, 2.5], missing=["-999"]).gaps) == [0, 1]
    assert list(load(np.array([[1.5, 2], [-999, 3], [2.5, 4]]), missing=-999).gaps) == [1, 0]


SHUFFLED = np.random.default_rng(0).permutation(60)


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("n", SHUFFLED),
        ("plot", SHUFFLED[:50] + 1001),
        ("customerID", SHUFFLED * 977),
        ("patient_id", SHUFFLED // 2),
        ("Unnamed: 0", SHUFFLED * 7),
        ("remark", [f"seen by the path, {n} times" for n in SHUFFLED]),
    ],
)
def test_identifiers_are_row_names_in_any_order_unless_kept(name, cells):
    data = with_column(cells, name)
    assert (feature_names(data), list(data.row_names)) == (["size"], [*map(str, cells)])
    assert name in data.summary()
    assert feature_names(with_column(cells, name, keep=name)) == ["size", name]


@pytest.mark.parametrize(
    ("name", "cells"),
    [("salary", SHUFFLED**2 + 900), ("year", SHUFFLED + 1960), ("paid", SHUFFLED * 3), ("t", SHUFFLED * 1.0)],
)
def test_a_measurement_with_no_repeats_is_a_feature(name, cells):
    assert feature_names(with_column(cells, name)) == ["size", name]


def test_empty_and_repeated_columns_do_no_harm(written):
    data = load(written(["a,a,blank,b,", "1.5,2,,x,", "2.5,7,,y,", "0.5,3,,x,"]))
    assert feature_names(data) == ["a", "a (2)", "b"]
    assert "no values: blank" in data.summary()


def test_a_misspelt_column_gets_a_suggestion(trees):
    with pytest.raises(InputError, match=r"--ignore.*Did you mean 'seeds'"):
        load(trees, ignore=["seed"])


def test_a_table_of_only_identifiers_is_refused():
    with pytest.raises(InputError, match="--keep"):
        load(pd.DataFrame({"n": SHUFFLED}))


@given(st.permutations(range(12)))
def test_nothing_depends_on_the_order_of_the_rows(order):
    frame = pd.DataFrame(
        {
            "n": range(12),
            "size": ["1,5", "2", "?", "tall", "1.000", "3,25"] + ["4,5"] * 6,
            "soil": ["Clay", "clay", "sand", "SAND ", "loam", None] * 2,
            "kind": ["Oak", "oak", "NA", "pine", "Pine", "NA"] * 2,
        }
    )
    data, expected = load(frame.iloc[order], label="kind"), load(frame, label="kind")
    assert (data.columns, data.labels.names) == (expected.columns, expected.labels.names)
    np.testing.assert_array_equal(data.values, expected.values[order])
    np.testing.assert_array_equal(data.labels.codes, expected.labels.codes[order])


@pytest.mark.parametrize("placeholder", ["-999.9", "1e20", 9.96921e36])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_placeholder_may_be_any_number_in_either_precision(placeholder, dtype):
    values = np.array([[float(placeholder), 1.5], [2.5, 0.5], [3.5, 4.5]], dtype)
    for source in (values, pd.DataFrame(values, columns=["a", "b"])):
        assert list(load(source, missing=[placeholder, 1e99]).gaps) == [1, 0]


@pytest.mark.parametrize("form", [int, "P{}".format])
def test_an_identifier_that_fits_the_labels_is_the_group_and_never_a_feature(form):
    patients = [form(row // 5) for row in range(60)]
    by_lot, within = np.arange(60) // 5 % 2, np.arange(60) % 2
    for label, grouped in (by_lot, True), (within, False), (None, False):
        data = with_column(patients, "patient_id", label=label)
        assert (feature_names(data), data.groups is not None) == (["size"], grouped)
    assert with_column(patients, "age", label=by_lot).groups is None
    assert list(with_column(patients, "age", group="age").groups.counts) == [5] * 12


def test_what_is_shared_quotes_no_cell_and_names_no_folder(tmp_path, monkeypatch):
    (tmp_path / "private").mkdir()
    monkeypatch.chdir(tmp_path)
    cells = [*map(str, np.arange(39) / 4), "ring 555-0142"]
    labels = ["a", "b"] * 18 + ["Smith", "Smith", "smith", "a"]
    pd.DataFrame({"x": cells, "y": labels}).to_csv("private/a.csv", index=False)
    data = load("private/a.csv", label="y", probabilities=np.full((40, 3), 1 / 3))
    assert all(word in data.summary() for word in ("555", "Smith"))
    shared = data.summary(shareable=True) + data.call
    assert "line 41" in shared
    assert not any(word in shared for word in ("555", "mith", "private"))


def test_an_identifier_in_the_index_groups_the_rows():
    visits = pd.DataFrame(
        {"patient_id": np.arange(60) // 5, "visit": np.arange(60) % 5, "size": SHUFFLED / 7}
    )
    frame = visits.assign(arm=visits.patient_id % 2).set_index(["patient_id", "visit"])
    for group in None, "patient_id":
        data = load(frame, label=-1, group=group)
        assert (data.labels.name, len(data.groups.names), feature_names(data)) == ("arm", 12, ["size"])
