"""The leading eigenvectors of a symmetric matrix that is known only by its products."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from glyphfold.api import Array, blocks, one_blas_thread, stage
from glyphfold_plugins.embedders._products import Operator, multiplying

_DIRECT_SIZE = 200
_SMALL_SIZE = 3000  # up to here, all the digits cost next to nothing
_SPARE = 3  # further vectors in a block, so that a close eigenvalue does not hold up the last wanted one
_BLOCKS = 8
_STEPS = 400


class Eigen(NamedTuple):
    """Eigenvalues, largest first, and a unit eigenvector in each row."""

    values: Array
    vectors: Array
    converged: bool = True

    @property
    def notes(self) -> tuple[str, ...]:
        note = "The eigenvalues lie too close to be told apart, so the axes are approximate."
        return () if self.converged else (note,)


def signs(vectors: Array) -> Array:
    """±1 for each row, to make its largest entry positive. Of entries equal but for rounding, the first."""
    sizes = np.abs(vectors)
    first = (sizes >= (1 - 1e-6) * sizes.max(axis=1, keepdims=True)).argmax(axis=1)
    return np.where(vectors[np.arange(len(vectors)), first] < 0, -1.0, 1.0)


def leading_of(matrix: Array, count: int) -> Eigen:
    """The `count` largest eigenpairs of a matrix that is at hand."""
    if len(matrix) > max(_DIRECT_SIZE, 40 * count):
        return leading(multiplying(matrix), len(matrix), count)
    return _directly(matrix, count)


def _directly(matrix: Array, count: int) -> Eigen:
    with one_blas_thread():
        values, columns = np.linalg.eigh(matrix)
    vectors = columns.T[::-1][:count]
    return Eigen(values[::-1][:count], vectors * signs(vectors)[:, None])


def leading(
    product: Operator,
    size: int,
    count: int,
    *,
    precondition: Operator | None = None,
    tolerance: float = 1e-5,
    norm: float = 0.0,
) -> Eigen:
    """The `count` largest eigenpairs, by block Davidson iteration (Stathopoulos's GD+k restart).

    Without a preconditioner this is block Lanczos. Blocks read a large matrix far fewer times than
    single vectors do, and they find repeated eigenvalues. `tolerance` applies to large matrices only.
    A preconditioner hides the large eigenvalues, which set the rounding, so give their `norm` with it.
    """
    width = count + _SPARE
    if size <= max(_DIRECT_SIZE, _BLOCKS * width):
        return _directly(np.vstack([product(np.eye(size)[rows]) for rows in blocks(size, 4 * width)]), count)
    tolerance = 1e-10 if size <= _SMALL_SIZE else tolerance
    basis, images = np.empty((2, _BLOCKS * width, size))
    projected = np.empty((len(basis), len(basis)))
    block = np.random.default_rng(0).standard_normal((width, size))
    used, previous, converged = 0, np.empty((0, 0)), False
    with one_blas_thread(), stage("Finding eigenvectors") as advance:
        for _ in range(_STEPS):
            block = _orthonormal(precondition(block) if precondition else block, basis[:used])
            new, used = slice(used, used + len(block)), used + len(block)
            basis[new], images[new] = block, product(block)
            projected[new, :used] = images[new] @ basis[:used].T
            ritz, mixes = np.linalg.eigh(projected[:used, :used])  # it reads the lower triangle
            values, mixes = ritz[::-1][:width], mixes.T[::-1]
            vectors = mixes[:width] @ basis[:used]
            residuals = mixes[:width] @ images[:used] - values[:, None] * vectors
            errors, norm = np.sqrt(np.vecdot(residuals, residuals)), max(norm, np.abs(ritz).max())
            # An axis is judged by its own eigenvalue, down to what rounding in the products allows.
            open_ = errors > np.maximum(tolerance * np.abs(values), 1e-13 * norm)
            if (converged := not open_[:count].any()) or not len(block):
                break
            block, best = residuals[open_], mixes[:width]
            if used + width > len(basis):
                last = np.pad(previous, ((0, 0), (0, used - previous.shape[1])))
                kept = np.linalg.qr(np.vstack([mixes[: 2 * width], last]).T)[0].T
                basis[: len(kept)], images[: len(kept)] = kept @ basis[:used], kept @ images[:used]
                used, best = len(kept), best @ kept.T
                projected[:used, :used] = images[:used] @ basis[:used].T
            previous = best
            advance()
    vectors = vectors[:count] * signs(vectors[:count])[:, None]
    return Eigen(values[:count], vectors, converged)


def _orthonormal(block: Array, basis: Array) -> Array:
    """Orthonormal rows that span what `block` adds to `basis`. The second round mends the rounding."""
    block = block / np.sqrt(np.vecdot(block, block))[:, None]
    for least in (1e-14, 0.25):
        block = block - (block @ basis.T) @ basis
        sizes, mixes = np.linalg.eigh(block @ block.T)
        kept = sizes > least
        block = (mixes[:, kept] / np.sqrt(sizes[kept])).T @ block
    return np.asarray(block)
