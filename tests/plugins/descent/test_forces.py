"""Affinities and gradients against their literal sums over all pairs."""

import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist

import glyphfold as gf
from glyphfold.space import Space
from glyphfold_plugins import descent
from glyphfold_plugins.embedders.umap import similarity_curve

VALUES = np.random.default_rng(0).standard_normal((300, 6))


def clumps(rows, dims, width):
    rng = np.random.default_rng(1)
    centres = rng.standard_normal((10, dims))[np.arange(rows) % 10]
    return (width * (centres + 0.3 * rng.standard_normal((rows, dims)))).astype(np.float32)


def weighted_differences(weights, positions, rows=slice(None)):
    return weights.sum(axis=1)[:, None] * positions[rows] - weights @ positions


def relative_error(found, literal):
    return np.linalg.norm(found - literal) / np.linalg.norm(literal)


def graph_of(k):
    space = Space.fitted(gf.load(VALUES))
    return descent.NeighborGraph.of(space, k, descent.classical_start(space, 2, 0))


@pytest.mark.parametrize("perplexity", [4, 30])
def test_gaussian_affinities_are_those_of_opentsne_without_the_faintest(perplexity):
    from openTSNE.affinity import PerplexityBasedNN

    graph = graph_of(3 * perplexity)
    theirs = len(VALUES) * PerplexityBasedNN(VALUES[graph.order], perplexity, method="exact").P.toarray()
    ours = descent.gaussian_affinities(graph, perplexity).toarray()
    np.testing.assert_allclose(ours, theirs, rtol=0.05, atol=0.065 / perplexity)
    assert ours.sum() == pytest.approx(len(VALUES))


def test_fuzzy_affinities_are_the_union_of_neighbourhoods_of_log_k_members():
    from scipy.optimize import brentq

    graph = graph_of(14)
    distances = cdist(VALUES[graph.order], VALUES[graph.order])
    members = np.zeros_like(distances)
    for row, nearest in enumerate(np.argsort(distances, axis=1)[:, 1:15]):
        gaps = distances[row, nearest] - distances[row, nearest[0]]
        width = brentq(lambda width, gaps=gaps: np.exp(-gaps / width).sum() - np.log2(15), 1e-4, 10)
        members[row, nearest] = np.exp(-gaps / width)
    union = members + members.T - members * members.T
    np.testing.assert_allclose(descent.fuzzy_affinities(graph).toarray(), union, atol=0.005)


@pytest.mark.parametrize(
    ("min_dist", "curve"), [(0, (1.9328, 0.7905)), (0.1, (1.5769, 0.8951)), (1, (0.1150, 1.9292))]
)
def test_the_similarity_curve_is_that_of_umap_learn(min_dist, curve):
    assert similarity_curve(min_dist) == pytest.approx(curve, abs=1e-4)


@pytest.mark.parametrize("dims", [1, 2, 3])
@pytest.mark.parametrize(("a", "b"), [(1, 1), (1.58, 0.9), (0.11, 1.93)])
def test_attraction_is_the_sum_over_the_edges(dims, a, b):
    affinities = sparse.random_array((5000, 5000), density=0.004, format="csr", rng=0)
    positions = clumps(5000, dims, 5)
    squares = cdist(positions[-300:], positions, "sqeuclidean") + (b != 1) * 1e-3
    pulls = affinities[-300:].toarray() * a * b * squares ** (b - 1) / (1 + a * squares**b)
    found = descent.Attraction(affinities, a, b)(positions)[-300:]
    assert relative_error(found, weighted_differences(pulls, positions, slice(-300, None))) < 2e-3


@pytest.mark.parametrize("dims", [1, 2, 3])
@pytest.mark.parametrize(("rows", "width"), [(200, 10), (3600, 0.5), (3600, 5), (3600, 40)])
def test_repulsion_is_the_sum_over_all_pairs(dims, rows, width):
    positions = clumps(rows, dims, width)
    similar = 1 / (1 + cdist(positions, positions, "sqeuclidean"))
    literal = weighted_differences(similar**2, positions) * rows / (similar.sum() - rows)
    assert relative_error(descent.Repulsion()(positions), literal) < (1e-5 if rows < 1000 else 0.015)


def test_repulsion_in_a_crowd_beside_a_far_row_is_estimated_from_a_sample():
    positions = np.vstack([np.random.default_rng(0).permutation(clumps(10_000, 2, 1)), [[3e4, 3e4]]]).astype(
        np.float32
    )
    similar = 1 / (1 + cdist(positions[:1000], positions, "sqeuclidean"))
    literal = weighted_differences(similar**2, positions, slice(1000)) * 1000 / (similar.sum() - 1000)
    assert relative_error(descent.Repulsion()(positions)[:1000], literal) < 0.1


@pytest.mark.parametrize("dims", [1, 2, 3])
def test_sampled_repulsion_is_on_average_the_sum_over_all_pairs(dims):
    positions, (a, b) = clumps(300, dims, 2), (1.58, 0.9)
    affinities = sparse.random_array((300, 300), density=0.05, format="csr", rng=0)
    squares = cdist(positions, positions, "sqeuclidean")[:, :, None] + 1e-3
    pushes = np.clip(2 * b * (positions[:, None] - positions) / (squares * (1 + a * squares**b)), -4, 4)
    literal = 5 * affinities.sum(axis=1)[:, None] * pushes.mean(axis=1) / 2
    repulsion = descent.SampledRepulsion(affinities, a, b, seed=0)
    assert relative_error(np.mean([repulsion(positions) for _ in range(4000)], axis=0), literal) < 0.05


def test_a_step_of_smacof_is_the_guttman_transform():
    from glyphfold_plugins.embedders.metric_mds import _guttman

    distances, positions = cdist(VALUES, VALUES), VALUES[:, :3] - VALUES[:, :3].mean(axis=0)
    drawn = cdist(positions, positions)
    moved, stress = _guttman(distances, positions)
    ratios = distances / (drawn + np.eye(len(drawn)))
    np.testing.assert_allclose(moved, weighted_differences(ratios, positions) / len(drawn), atol=1e-9)
    assert stress == pytest.approx(np.square(distances - drawn).sum())
