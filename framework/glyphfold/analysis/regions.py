"""A layout's regions at each level of detail, with their islands, names and typical rows."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from glyphfold.analysis.clumps import adjacency, find_clumps
from glyphfold.analysis.describing import described
from glyphfold.analysis.islands import ClumpGraph, join
from glyphfold.analysis.names import Namer
from glyphfold.analysis.sampling import Sample, stratified
from glyphfold.dataset import Array, Categories, grouped
from glyphfold.errors import InputError
from glyphfold.pipeline.workspace import Workspace
from glyphfold.results.records import Layout
from glyphfold.results.regions import Region, Regions
from glyphfold.space import Space

GRAPH_ROWS = 6000
"""Islands are found on a sample of about this many rows."""

_KEPT_NEIGHBORS = 10
_KEPT_ROWS = 1000  # of larger data, rows whose neighbours are searched for among all the rows
_FEWEST_DISTINCT = 100
_COARSE_REGIONS = 16
_SMALL = 0.015  # of the rows
_COARSE_LINK = 1.0  # a mainland's coarse regions share fewer neighbours than chance would give them


def find_regions(
    workspace: Workspace, layout: Layout, columns: Collection[str] | None
) -> tuple[Regions, ...]:
    """One to three levels, coarsest first. With `columns`, names give away no value of any other column."""
    space = workspace.space(workspace.spec)
    rows = workspace.rows_for(workspace.resident(layout.positions))
    in_whole = rows if workspace.whole.sample is None else workspace.whole.sample[rows]
    drawn = layout.positions[:, :3]
    finite = np.flatnonzero(np.isfinite(drawn).all(axis=1))
    if not len(finite):
        raise InputError(f"The layout {layout.name!r} gives no row a position, so it has no regions.")
    of_rows = np.full(len(drawn), -1)
    of_rows[finite] = find_clumps(drawn[finite])
    present = np.bincount(of_rows[in_whole] + 1, minlength=of_rows.max() + 2)[1:] > 0
    of_rows = np.append(np.where(present, np.cumsum(present) - 1, -1), -1)[of_rows]
    clumps, count, exact = of_rows[in_whole], int(present.sum()), len(space) <= GRAPH_ROWS

    sample = _graph_sample(clumps, workspace.first_copy)
    graph = ClumpGraph(
        space if len(sample.places) == len(space) else space.take(sample.places), sample, count
    )
    sampled = in_whole[sample.places]
    sizes = np.bincount(of_rows + 1)[1:]
    islands = _by_size(graph.islands(), sizes)
    kept = _Kept(space, clumps, sizes)
    namer = Namer(described(workspace.data), rows, clumps, columns)

    levels: list[Regions] = []
    coarser = np.full(count, -1)
    for cut in (_by_size(cut, sizes) for cut in _cuts(graph, islands, drawn[sampled], sample.sets)):
        regions, of_regions = [], np.append(cut, -1).astype(np.int32)[of_rows]
        shares = _shares(workspace.whole.labels, of_regions)
        for number, members in enumerate(grouped(cut)):
            held, parent = graph.rows_of(members), int(coarser[members[0]])
            central = held[np.argsort(graph.remoteness(members, held), kind="stable")]
            typical = _distinct(central, workspace.first_copy[sample.places])
            name = namer.name(members, np.flatnonzero(coarser == parent), rows[sample.places[typical]])
            regions.append(
                Region(
                    island=int(islands[members[0]]),
                    rows=int(sizes[members].sum()),
                    name=name or f"Region {number}",
                    measure_kept=partial(kept.share, members),
                    centre=_centre(layout.positions[sampled[held]]),
                    typical=tuple(sampled[typical].tolist()),
                    shares=shares[number],
                    parent=parent,
                    named=bool(name),
                )
            )
        whole = exact and workspace.whole.sample is None
        levels.append(Regions(layout.name, len(levels), tuple(regions), of_regions, whole, namer.quotes_rows))
        coarser = cut
    return tuple(replace(regions, levels=len(levels)) for regions in levels)


def _cuts(graph: ClumpGraph, islands: Array, positions: Array, clumps: Array) -> list[Array]:
    """Each clump's region at each level, coarsest first, given the positions and clumps of a sample.

    At the coarsest level each piece of an island is a region, but an outsize island is divided, and a
    small piece joins one that is drawn near it.
    """
    fine, sizes = np.arange(len(islands)), np.bincount(islands, graph.sizes)
    touch, near = (pairs & (islands[:, None] == islands) for pairs in adjacency(positions, clumps))
    mainland = (sizes > max(0.15 * sizes.sum(), 1.6 * sizes.mean())) | (len(sizes) == 1)
    wanted = int(np.sqrt(len(fine) * max(len(sizes), min(_COARSE_REGIONS, len(fine) / 4))))

    def one_is_small(*sets: Array) -> bool:
        return bool(min(graph.sizes[chosen].sum() for chosen in sets) < _SMALL * sizes.sum())

    middle = join(graph.edges, fine, allowed=touch, fewest=wanted)
    coarse = join(graph.edges, middle, allowed=touch & ~mainland[islands])
    coarse = join(graph.edges, coarse, allowed=touch, least=_COARSE_LINK)
    coarse = join(graph.edges, coarse, allowed=touch | near, accept=one_is_small)
    few, some, many = (cut.max() + 1 for cut in (coarse, middle, fine))
    between = some >= 1.3 * few and many >= 1.3 * some  # a level must add enough to be worth having
    return [coarse, *[middle] * int(between), *[fine] * int(many > few)]


def _graph_sample(clumps: Array, first_copy: Array) -> Sample:
    """Copies of a row would be its nearest neighbours, so they are left out if enough rows remain."""
    distinct = (first_copy == np.arange(len(clumps))) | (clumps != clumps[first_copy])
    places = np.flatnonzero((clumps >= 0) & (distinct | (np.count_nonzero(distinct) < _FEWEST_DISTINCT)))
    sample = stratified(clumps[places], GRAPH_ROWS, 25)
    return sample._replace(places=places[sample.places])


@dataclass
class _Kept:
    """Where the neighbours of each clump's rows lie. They are searched for among all the rows."""

    space: Space
    clumps: Array
    sizes: Array

    def share(self, chosen: Array) -> float:
        """The share of the neighbours of some clumps' rows that lie in those clumps."""
        kept = self._shares[np.ix_(chosen, chosen)].sum(axis=1)
        return min(1.0, float(np.average(kept, weights=self.sizes[chosen])))

    @cached_property
    def _shares(self) -> Array:
        total, count = len(self.space), len(self.sizes) + 1
        rows = None if total <= GRAPH_ROWS else stratified(self.clumps, _KEPT_ROWS, 8).places
        near = self.space.neighbors(min(_KEPT_NEIGHBORS, max(2, total // 6)), rows=rows, exact=True)
        starts = self.clumps if rows is None else self.clumps[rows]
        pairs = (starts[:, None] + 1) * count + self.clumps[near.indices] + 1
        edges = np.bincount(pairs.ravel(), minlength=count**2).reshape(count, count)[1:]
        return np.asarray(edges[:, 1:] / edges.sum(axis=1, keepdims=True))


def _by_size(sets: Array, sizes: Array) -> Array:
    """The sets numbered again, largest first."""
    return np.argsort(np.argsort(-np.bincount(sets, sizes), kind="stable"))[sets]


def _distinct(rows: Array, first_copy: Array) -> Array:
    """The first three of the rows that are not copies of each other."""
    return np.asarray(rows[np.sort(np.unique(first_copy[rows], return_index=True)[1])[:3]])


def _centre(positions: Array) -> Array:
    offsets = positions - np.median(positions, axis=0)
    return np.array(positions[np.argmin(np.square(offsets).sum(axis=1))], float)


def _shares(labels: Categories | None, of_regions: Array) -> list[dict[str, float]]:
    shares = []
    for rows in grouped(of_regions + 1)[1:]:
        counts = np.zeros(0) if labels is None else labels.take(rows).counts
        largest = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
        shares.append({labels.names[code]: float(counts[code] / len(rows)) for code in largest if labels})
    return shares
