import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist

from glyphfold.errors import InputError
from glyphfold.inputs import load

POINTS = np.random.default_rng(0).normal(size=(600, 3))
DISTANCES = cdist(POINTS, POINTS)
KERNEL = np.exp(-DISTANCES)
EVEN = np.full((9, 4), 0.25)


def changed(matrix, row, column, value):
    matrix = matrix.copy()
    matrix[row, column] = value
    return matrix


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
@pytest.mark.parametrize(
    ("matrix", "kind", "message"),
    [
        (changed(EVEN, 6, 0, 0.5), "probabilities", "row 6 sum to 1.25"),
        (changed(EVEN, 2, 0, -0.25), "probabilities", "Row 2 holds -0.25"),
        (changed(EVEN, 4, 0, np.nan), "probabilities", "Row 4 .* missing"),
        (KERNEL[:, :500], "kernel", "square.* 600×500"),
        (changed(KERNEL, 590, 300, 7), "kernel", "not symmetric: row 300 .* row 590"),
        (DISTANCES, "kernel", "--kind distances"),
        (KERNEL, "distances", "--kind kernel"),
        (changed(DISTANCES, 3, 4, np.inf), "distances", "Row 3 .* infinite"),
        (changed(DISTANCES, 3, 4, -1), "distances", "Row 3 .* negative"),
        (KERNEL, None, "symmetric"),
        (EVEN, "positions", "at most 3 columns"),
        (EVEN, "kernal", "Did you mean 'kernel'"),
    ],
)
def test_a_matrix_that_is_not_of_its_kind_is_refused_with_the_cause(form, matrix, kind, message):
    with pytest.raises(InputError, match=message):
        load(form(matrix), kind=kind)


@pytest.mark.parametrize(
    ("matrix", "kind"),
    [
        (POINTS, None),
        (POINTS.astype("f4").T, None),
        (KERNEL, "kernel"),
        (KERNEL, "features"),
        (DISTANCES, "distances"),
        (EVEN, "probabilities"),
    ],
)
def test_an_array_is_copied_unless_nobody_can_change_it(matrix, kind):
    data, frozen, view = load(matrix, kind=kind), matrix.copy("K"), matrix.view()
    frozen.flags.writeable = view.flags.writeable = False
    assert not np.shares_memory(data.values, matrix)
    assert not np.shares_memory(load(view, kind=kind).values, matrix)
    assert np.shares_memory(load(frozen, kind=kind).values, frozen)
    assert data.metric == "euclidean"


def test_infinities_become_gaps_in_a_copy():
    given = changed(POINTS, 7, 1, -np.inf)
    data = load(given)
    assert (list(data.gaps), given[7, 1]) == ([0, 1, 0], -np.inf)
    assert "row 7" in data.summary()


def test_a_one_sided_graph_of_neighbours_is_a_matrix_of_distances():
    graph = sparse.csr_array(DISTANCES * (np.sort(DISTANCES)[:, [5]] >= DISTANCES))
    assert load(graph, kind="distances").values.nnz == 3000
    with pytest.raises(InputError, match="not symmetric"):
        load(graph.toarray(), kind="distances")


@pytest.mark.parametrize("form", [np.asarray, sparse.coo_array])
def test_a_graph_s_adjacency_is_a_kernel(form):
    assert load(form((DISTANCES < 1) & (DISTANCES > 0)), kind="kernel").values.dtype == np.float32


def test_rounded_probabilities_are_made_to_sum_to_one():
    np.testing.assert_allclose(load([[0.33, 0.33, 0.33]], kind="probabilities").values, 1 / 3)


@pytest.mark.parametrize("style", [{}, {"index": False}, {"index": False, "header": False}])
@pytest.mark.parametrize("names", [range(12), [f"id_{n}" for n in range(12)]])
def test_distances_along_a_line_are_not_taken_for_a_header_or_a_counter(written, style, names):
    line = np.abs(np.subtract.outer(range(12), range(12)))
    path = written(pd.DataFrame(line, names, names).to_csv(**style))
    np.testing.assert_array_equal(load(path, kind="distances").values, line)
    with pytest.raises(InputError, match="symmetric"):
        load(path)
