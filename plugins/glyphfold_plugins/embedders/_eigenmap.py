"""Eigenmaps of a weighted graph. Pieces that would each be squeezed into a point are laid out apart."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from glyphfold.api import Array, Matrix, blocks, grouped, is_sparse
from glyphfold_plugins.embedders._eigen import Eigen, leading, signs
from glyphfold_plugins.embedders._graph import components
from glyphfold_plugins.embedders._multigrid import rough_inverse
from glyphfold_plugins.embedders._products import multiplying

_MOST_CLUMPS = 40
_SPLIT_ROWS = 40_000  # each split solves again, so a large piece is allowed fewer
_LEAKY = 0.3
_CLUMPED = 0.03  # of the whole layout's extent
_STEPPED = 0.001  # of the first axis alone, along which clusters are tight even in a sound layout
_CORE = 0.9
_FAINT = 1e-6
_MARGIN = 1.35


class Eigenmap(NamedTuple):
    positions: Array
    pieces: Array
    """The piece of each row."""
    centres: Array
    """Where each piece's own origin was moved to."""
    eigenvalues: Array
    """The Laplacian's, for each piece and axis."""
    exact: bool
    notes: tuple[str, ...]


def eigenmap(weights: Matrix, dims: int, *, normalised: bool = True) -> Eigenmap:
    """The eigenvectors of least positive eigenvalue. `weights` is symmetric, with 0 on its diagonal."""
    size = weights.shape[0]
    pending = [(rows, 0) for rows in _connected(weights)]
    solved: list[tuple[Array, Eigen]] = []
    squeezed = False
    while pending:
        rows, splits = pending.pop()
        among = _among(weights, rows)
        found = _solve(among, dims, normalised)
        # A piece that was split off has left the textbook answer already, so it is split more readily.
        clumps = (
            _clumps(found.vectors, _CLUMPED)
            or _clumps(found.vectors[:1], _CLUMPED if splits else _STEPPED)
            or _core_and_rest(found.vectors, 3 * _CLUMPED if splits else _CLUMPED)
        )
        if clumps and is_sparse(among):
            clumps = _without_leaks(among, clumps)
        # Setting lone rows aside would not help the plain Laplacian: it only singles out the next ones.
        futile = not normalised and max(map(len, clumps), default=0) >= _CORE * len(rows)
        if not clumps or futile or splits >= np.clip(_SPLIT_ROWS // len(rows), 4, 30):
            solved.append((rows, found))
            squeezed |= bool(clumps)
            continue
        for clump in clumps:
            pending += [(rows[clump][part], splits + 1) for part in _connected(_among(weights, rows[clump]))]
    solved.sort(key=lambda piece: (-len(piece[0]), piece[0][0]))
    radii = np.sqrt([len(rows) / size for rows, _ in solved])
    centres = _side_by_side(radii, dims)
    positions, pieces, values = np.zeros((size, dims)), np.empty(size, int), np.zeros((len(solved), dims))
    for piece, (rows, found) in enumerate(solved):
        axes = len(found.values)
        scale = radii[piece] / np.abs(found.vectors).max() if axes and len(solved) > 1 else 1
        positions[rows, :axes], values[piece, :axes], pieces[rows] = (
            scale * found.vectors.T,
            found.values,
            piece,
        )
    unconverged = notes = tuple({note for _, found in solved for note in found.notes})
    if len(solved) > 1:
        notes += (
            f"The rows fall into {len(solved):,} pieces with little or nothing between them. "
            "Each is laid out alone, so the gaps between pieces mean nothing.",
        )
    if squeezed:
        remedy = "Take more neighbours or a wider kernel." if normalised else "Use the normalised Laplacian."
        notes += (f"The axes single out a few loosely joined rows, and squeeze the rest together. {remedy}",)
    return Eigenmap(positions + centres[pieces], pieces, centres, values, not unconverged, notes)


def _solve(weights: Matrix, dims: int, normalised: bool) -> Eigen:
    """The axes of one connected piece, with the Laplacian's eigenvalues, least first."""
    size = weights.shape[0]
    if size == 1:
        return Eigen(np.empty(0), np.empty((0, 1)))
    times_weights = multiplying(weights)
    degrees = times_weights(np.ones((1, size)))[0]
    masses = degrees if normalised else np.full(size, degrees.max())
    roots = np.sqrt(masses)
    trivial = roots / np.linalg.norm(roots)

    def product(vectors: Array) -> Array:
        """With minus the Laplacian, whose eigenvalues lie in [−2, 0], and the trivial one moved to −3."""
        scaled = vectors / roots
        spread = times_weights(scaled)
        return np.asarray((spread - scaled * degrees) / roots - 3 * np.outer(vectors @ trivial, trivial))

    def precondition(vectors: Array) -> Array:
        solved = inverse(vectors * roots) * roots
        return np.asarray(solved - np.outer(solved @ trivial, trivial))

    count = min(dims, size - 1)
    if is_sparse(weights):
        inverse = rough_inverse(weights)
        found = leading(product, size, count, precondition=precondition, tolerance=1e-2, norm=3)
    else:
        found = leading(product, size, count)
    values, axes = -found.values, found.vectors
    if normalised:
        axes = axes / roots
        # Dividing by a faint row's root magnifies the solver's error: take its neighbours' mean instead.
        faint = np.flatnonzero(degrees < _FAINT * np.median(degrees))
        if len(faint) and (np.abs(1 - values) > _FAINT).all():
            for row in faint[np.argsort(-degrees[faint])]:
                axes[:, row] = (weights[[row]] @ axes.T)[0] / degrees[row] / (1 - values)
    return Eigen(values * (1 if normalised else masses[0]), axes * signs(axes)[:, None], found.converged)


def _among(weights: Matrix, rows: Array) -> Matrix:
    if len(rows) == weights.shape[0]:
        return weights
    return weights[rows][:, rows] if is_sparse(weights) else weights[np.ix_(rows, rows)]


def _connected(weights: Matrix) -> list[Array]:
    if is_sparse(weights):
        return components(weights)
    labels, count = np.full(len(weights), -1), 0
    while (unseen := labels < 0).any():
        front = np.array([unseen.argmax()])
        while len(front):
            labels[front] = count
            rest, reached = np.flatnonzero(labels < 0), np.zeros(len(weights), bool)
            for part in blocks(len(front), 64):
                if reached[rest].all():
                    break
                reached |= weights[front[part]].any(axis=0)
            front = rest[reached[rest]]
        count += 1
    return grouped(labels)


def _clumps(axes: Array, share: float) -> list[Array]:
    """The rows of each clump, if the layout is only a few, each about `share` of its extent or less."""
    size = axes.shape[1]
    nearest, labels, picked = np.full(size, np.inf), np.zeros(size, int), [0]
    limit = share**2 * np.square(np.ptp(axes, axis=1)).sum()
    for _ in range(min(_MOST_CLUMPS, size // 3)):  # pick the farthest row, until none is far from a pick
        squares = np.square(axes - axes[:, picked[-1:]]).sum(axis=0)
        labels[squares < nearest] = len(picked) - 1
        if np.minimum(nearest, squares, out=nearest).max() < limit:
            near = np.square(axes[:, picked, None] - axes[:, None, picked]).sum(axis=0) < 9 * limit
            chained = (near @ near != near).any()  # along a curve, a pick's neighbours have further ones
            return [] if chained else grouped(np.unique_inverse(near.argmax(axis=1)).inverse_indices[labels])
        picked.append(int(nearest.argmax()))
    return []


def _core_and_rest(axes: Array, share: float) -> list[Array]:
    """Those two sets of rows, if a few stragglers squeeze the others into `share` of the extent."""
    spread = np.linalg.norm(axes.T - np.median(axes, axis=1), axis=1)
    outside = spread > share * spread.max()
    return grouped(outside) if 0 < outside.mean() < 1 - _CORE else []


def _without_leaks(graph: Matrix, clumps: list[Array]) -> list[Array]:
    """Join each clump whose edges often leave it to the clump that most of them reach.

    Rows with the same neighbours share a position, however firmly they belong with the rest.
    """
    from scipy.sparse import csr_array

    sizes = [len(rows) for rows in clumps]
    members = csr_array((np.ones(sum(sizes)), np.concatenate(clumps), np.cumsum([0, *sizes])))
    flows = (members @ graph @ members.T).toarray()
    leaving = flows - np.diag(flows.diagonal())
    leaky = leaving.sum(axis=1, keepdims=True) > _LEAKY * flows.sum(axis=1, keepdims=True)
    joined = components(csr_array(leaky & (leaving == leaving.max(axis=1, keepdims=True))))
    return [np.sort(np.concatenate([clumps[i] for i in few])) for few in joined] if len(joined) > 1 else []


def _side_by_side(radii: Array, dims: int) -> Array:
    """Centres for squares of falling size, packed in shelves on the plane of the first two axes."""
    sides = 2 * _MARGIN * radii
    length = 1.4 * np.linalg.norm(sides) if dims > 1 else np.inf
    centres, x, y, height = np.zeros((len(sides), max(2, dims))), 0.0, 0.0, sides[0]
    for piece, side in enumerate(sides):
        if x + side > length:
            x, y, height = 0.0, y - height, side
        centres[piece, :2] = x + side / 2, y - height / 2
        x += side
    return np.asarray(centres - np.average(centres, axis=0, weights=radii**2))[:, :dims]
