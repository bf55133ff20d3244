"""Distances in the forms that are not a full square."""

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist, squareform

from glyphfold.errors import InputError
from glyphfold.inputs import load

N = 9
CONDENSED = pdist(np.random.default_rng(0).normal(size=(N, 3))).round(4)
SQUARE = squareform(CONDENSED)
NAMES = ["Pan", "Homo", "Gorilla", "Pongo", "Mus", "Bos", "Canis", "Felis", "Equus"]
PARTS = {
    "square": lambda row: slice(N),
    "lower": lambda row: slice(row),
    "diagonal": lambda row: slice(row + 1),
    "upper": lambda row: slice(row + 1, N),
}


def check(source, names=NAMES):
    data = load(source, kind="distances")
    np.testing.assert_allclose(data.values, SQUARE)
    assert (None if data.row_names is None else list(data.row_names)) == names
    with pytest.raises(InputError, match="--kind distances"):
        load(source)


@pytest.mark.parametrize("part", PARTS)
@pytest.mark.parametrize("style", ["plain", "wrapped", "tabs", "spaces", "ten letters", "numbers"])
def test_phylip(written, part, style):
    names = {
        "spaces": [f"Sample {row}" for row in range(N)],
        "ten letters": [name.ljust(10, "x") for name in NAMES],
        "numbers": [str(row + 100) for row in range(N)],
    }.get(style, NAMES)
    lines = [f"    {N}"]
    for row, name in enumerate(names):
        cells = [f"{value:.4f}" for value in SQUARE[row, PARTS[part](row)]]
        if style == "wrapped" and len(cells) > 6:
            cells[6] = "\n " + cells[6]
        lines.append("\t".join([name, *cells]) if style == "tabs" else name.ljust(10) + " ".join(cells))
    check(written(lines), names)


def test_phylip_that_is_cut_short_is_refused(written):
    lines = [str(N), *(f"{name} {' '.join(map(str, row))}" for name, row in zip(NAMES, SQUARE, strict=True))]
    with pytest.raises(InputError, match="PHYLIP"):
        load(written(lines[:-1]), kind="distances")
    lines[3] = lines[3].rpartition(" ")[0]
    with pytest.raises(InputError, match="Gorilla"):
        load(written(lines), kind="distances")


@pytest.mark.parametrize("below", [-1, 0])
@pytest.mark.parametrize("side", ["lower", "upper"])
@pytest.mark.parametrize("filler", [np.nan, 0])
def test_one_triangle_of_a_table(written, below, side, filler):
    values = np.where(np.tri(N, k=below, dtype=bool), SQUARE, filler)
    frame = pd.DataFrame(values if side == "lower" else values.T, NAMES, NAMES)
    check(frame)
    check(frame.to_numpy(), None)
    check(written(frame.to_csv()))
    check(written(frame.to_csv(sep="\t", na_rep="NA")))
    check(written(frame.to_csv(index=False)))


@pytest.mark.parametrize("part", ["lower", "diagonal"])
@pytest.mark.parametrize("separator", [",", "\t", " "])
def test_a_triangle_whose_lines_stop_short(written, part, separator):
    rows = [list(map(str, SQUARE[row, PARTS[part](row)])) for row in range(N)]
    named = [separator.join([name, *row]) for name, row in zip(NAMES, rows, strict=True)]
    check(written([separator.join(row) for row in rows]), None)
    check(written(named))
    if separator != " ":
        check(written([separator.join(["", *NAMES]), *named]))


def test_a_triangle_as_r_prints_it(written):
    frame = pd.DataFrame(np.where(np.tri(N, k=-1, dtype=bool), SQUARE, np.nan), NAMES, NAMES)
    check(written(frame.iloc[1:, :-1].to_csv()))


@pytest.mark.parametrize("keep", [lambda a, b: True, np.not_equal, np.less, np.greater, np.less_equal])
def test_a_list_of_pairs(written, keep):
    pairs = [(a, b) for a in range(N) for b in range(N) if keep(a, b)]
    frame = pd.DataFrame([(NAMES[a], NAMES[b], SQUARE[a, b]) for a, b in pairs], columns=["from", "to", "d"])
    for source in (
        frame,
        written(frame.to_csv()),
        written(frame.to_csv(sep="\t", header=False, index=False), "b"),
    ):
        check(source)
    check(np.array([(a, b, SQUARE[a, b]) for a, b in pairs]), list(map(str, range(N))))


def test_pairs_that_are_missing_are_unknown_and_ones_that_disagree_are_refused():
    pairs = pd.DataFrame({"a": NAMES[:-1], "b": NAMES[1:], "d": np.arange(1.0, N)})
    assert load(pairs, kind="distances").values.nnz == 2 * (N - 1)
    pairs.loc[N] = ["Homo", "Pan", 7]
    with pytest.raises(InputError, match=r"1 apart in row 0 and 7 in row 8"):
        load(pairs, kind="distances")


def test_scipy_s_condensed_vector(tmp_path):
    np.save(tmp_path / "a.npy", CONDENSED)
    np.savetxt(tmp_path / "a.txt", CONDENSED)
    for source in CONDENSED, *tmp_path.iterdir():
        check(source, None)
    with pytest.raises(InputError, match="--kind distances"):
        load(CONDENSED, label=NAMES)


def test_a_grid_or_one_column_is_still_features():
    grid = np.array([(a, b, a + b / 2) for a in range(N) for b in range(N)])
    assert (
        load(grid).kind
        == load(CONDENSED[:, None]).kind
        == load(CONDENSED, kind="features").kind
        == "features"
    )


@pytest.mark.parametrize("part", ["square", "lower"])
def test_phylip_may_wrap_without_indenting(written, part):
    lines = [str(N)]
    for row, name in enumerate(NAMES):
        cells = [name, *(f"{value:.4f}" for value in SQUARE[row, PARTS[part](row)])]
        lines += [" ".join(cells[at : at + 4]) for at in range(0, len(cells), 4)]
    check(written(lines))


def test_a_matrix_that_pandas_stacked(written):
    check(written(pd.DataFrame(SQUARE, NAMES, NAMES).stack().to_csv()))


@pytest.mark.parametrize("pattern", ["{}", "10317.{:06}"])
def test_samples_may_be_named_by_numbers(written, pattern):
    names = [pattern.format(number) for number in (71, 12, 905, 33, 48, 260, 19, 84, 500)]
    matrix = written(pd.DataFrame(SQUARE, names, names).to_csv(sep="\t"))
    rows = sorted(f"{name}\t{'ab'[row % 2]}" for row, name in enumerate(names))
    data = load(matrix, "site", kind="distances", metadata=written(["sample-id\tsite", *rows], "about.tsv"))
    np.testing.assert_allclose(data.values, SQUARE)
    assert list(data.labels.codes) == [row % 2 for row in range(N)]
