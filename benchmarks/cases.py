"""Every embedder, metric, criterion, reader and export, and the renderer, each with what it is held against.

That is the fastest peer that can do the job at this size, or else a floor: work that any method must do.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse, spatial, special
from sklearn import decomposition, discriminant_analysis, manifold, metrics, neighbors, preprocessing

import glyphfold as gf
from benchmarks import criteria as by_zadu
from benchmarks import rendering, saidov
from glyphfold.pipeline.metrics import named_metric
from glyphfold.plugin.contract import Criterion, Embedder, Metric
from glyphfold.plugin.registry import registry
from glyphfold.space import Space

OWN, WRAPPED, FLOOR = 2.0, 1 / 1.5, 0.0
"""Goals, as the peer's time over ours: for what we compute, for what wraps a library, and none."""

_MATRIX_ROWS = 10_000  # peers that build an N×N array stop here
_OF_SIZES = ("jensen-shannon", "bray-curtis", "jaccard")
_BY_DESCENT = ("tsne", "umap", "fold", "metric-mds")  # `benchmarks.layouts` has these
_ZADU = {
    "trustworthiness": "tnc",
    "continuity": "tnc",
    "mrre": "mrre",
    "lcmc": "lcmc",
    "neighborhood-hit": "nh",
    "distance-consistency": "dsc",
    "stress": "sn_stress",
    "pearson": "pr",
    "spearman": "srho",
}


@dataclass(frozen=True)
class Case:
    name: str
    ours: Callable[[], Any]
    against: str
    peer: Callable[[], Any]
    goal: float
    command: Callable[[], list[Any]]
    """Writes the files that the same job needs on the command line, and gives the arguments."""


class Cases:
    def __init__(self, source: Any, label: Any, folder: Path) -> None:
        self.data, self.folder = gf.load(source, label=label), folder
        self.table = source.drop(columns=label) if self.data.named else None
        self.values = Space.fitted(self.data).coordinates
        self.labels, self.rows = self.data.labels.codes, len(self.data)
        self.dense = not sparse.issparse(self.values)

    @cached_property
    def layout(self) -> Any:
        return gf.embed(self.data, "pca").positions

    def saved(self, name: str, array: Any) -> Path:
        if not (path := self.folder / f"{name}.npy").exists():
            np.save(path, array)
        return path

    def reading(self, values: Any = None, name: str = "values") -> list[Any]:
        values = self.values if values is None else values
        return [self.saved(name, values), "--label", self.saved("labels", self.labels)]

    def embedders(self) -> Iterator[Case]:
        values, labels = self.values, self.labels
        for name in (embedder.name for embedder in registry().all(Embedder)):
            if name in _BY_DESCENT:
                continue
            data, kind = self.data, "features"
            if name == "parametric":
                logits = (
                    np.random.default_rng(0).standard_normal((self.rows, 10)) + 3 * np.eye(10)[labels % 10]
                )
                data = gf.load(values := special.softmax(logits, axis=1), kind=(kind := "probabilities"))
            arguments = partial(self._embedding, name, kind, values)
            yield Case(name, partial(gf.embed, data, name), *self._embedding_peer(name, values), arguments)
            values = self.values

    def _for_peers(self) -> Any:
        """A mixed table has to be expanded and standardised for them too."""
        if not self.data.named:
            return self.values
        return preprocessing.scale(pd.get_dummies(self.table, dtype=float).to_numpy(float))

    def _embedding(self, name: str, kind: str, values: Any) -> list[Any]:
        output = self.folder / "embedded.h5"
        return ["embed", *self.reading(values, kind), "--kind", kind, "-m", name, "-o", output]

    def _embedding_peer(self, name: str, values: Any) -> tuple[str, Callable[[], Any], float]:
        def fitting(estimator: Any, goal: float = OWN) -> tuple[str, Callable[[], Any], float]:
            return (
                type(estimator).__name__,
                lambda: estimator.fit_transform(self._for_peers(), self.labels),
                goal,
            )

        if name == "pca":
            return fitting(decomposition.PCA(3), 1 / 1.3)
        if name == "lda" and self.dense:
            return fitting(discriminant_analysis.LinearDiscriminantAnalysis())
        if name in ("linear", "nonlinear") and self.dense:
            return "floor: sorting each column", partial(np.sort, values, axis=0), FLOOR
        if name == "parametric":
            return "floor: a softmax of each row", partial(special.softmax, values, axis=1), FLOOR
        if name == "laplacian" and self.rows <= 2 * _MATRIX_ROWS:
            solver = "amg" if self.rows > 2000 else "arpack"
            return fitting(manifold.SpectralEmbedding(3, n_neighbors=15, eigen_solver=solver, n_jobs=-1))
        small = {
            "isomap": manifold.Isomap(n_neighbors=10, n_components=3, n_jobs=-1),
            "kernel": manifold.SpectralEmbedding(3, affinity="rbf", gamma=0.25 / values.shape[1]),
            "kernel-pca": decomposition.KernelPCA(3, kernel="rbf", eigen_solver="arpack"),
            "mds": manifold.ClassicalMDS(3),
        }
        if name in small and self.rows <= _MATRIX_ROWS / 4:
            return fitting(small[name])
        return "floor: products with 500 rows", partial(_products, values, 500), FLOOR

    def metrics(self) -> Iterator[Case]:
        """About 2·10⁷ distances, preparation included. Metrics for counts get no negative values."""
        queries = np.arange(min(self.rows, max(32, 20_000_000 // self.rows), 10**9 // self.values.size + 1))
        for name in (metric.name for metric in registry().all(Metric)):
            values = self.values
            if name in _OF_SIZES and self.dense:
                values = np.maximum(values, 0) + 1e-9 * (name == "jensen-shannon")
            if not self.dense and name not in ("robust", "zhuravlev", "euclidean", "manhattan", "cosine"):
                continue  # no peer takes sparse rows
            data = gf.load(values)

            def ours(data: Any = data, name: str = name) -> Any:
                space = Space.fitted(data, None, named_metric(name))
                return space.map_distances(lambda _, block: block.min(axis=1), queries)

            theirs = "cityblock" if name in ("robust", "zhuravlev", "manhattan") else name.replace("-", "")
            if name in ("euclidean", "cosine") or not self.dense:
                peer = "scikit-learn", partial(metrics.pairwise_distances, values[queries], values, theirs)
            else:
                peer = "SciPy", partial(spatial.distance.cdist, values[queries], values, theirs)
            yield Case(name, ours, *peer, OWN, partial(self._measuring, name, values))

    def _measuring(self, name: str, values: Any) -> list[Any]:
        reading = self.reading(values, f"{name} sizes" if name in _OF_SIZES else "values")
        return ["embed", *reading, "-m", "mds", "--metric", name, "-o", self.folder / "embedded.h5"]

    def criteria(self) -> Iterator[Case]:
        for name in (criterion.name for criterion in registry().all(Criterion)):
            ours = partial(gf.score, self.data, self.layout, [name])
            yield Case(name, ours, *self._scoring_peer(name), partial(self._scoring, name))

    def _scoring(self, name: str) -> list[Any]:
        return [
            "compare",
            *self.reading(),
            "--layout",
            self.saved("layout", self.layout),
            "-m",
            "none",
            "-c",
            name,
        ]

    def _scoring_peer(self, name: str) -> tuple[str, Callable[[], Any], float]:
        layout, labels = self.layout, self.labels
        if name == "compactness":
            return "cKDTree's nearest enemies", partial(saidov.nearest_enemies, layout, labels), 1 / 1.5
        if name == "interval-weight":
            return "floor: sorting each axis", partial(np.argsort, layout, axis=0), FLOOR
        if name == "knn-accuracy" or (name == "neighborhood-hit" and self.rows > _MATRIX_ROWS):
            search = neighbors.NearestNeighbors(n_neighbors=20, n_jobs=-1)
            return "scikit-learn's neighbours", lambda: search.fit(layout).kneighbors(), OWN
        if name == "silhouette" and self.rows <= 2 * _MATRIX_ROWS:
            return "scikit-learn", partial(metrics.silhouette_score, layout, labels), OWN
        if name in _ZADU and self.dense and (self.rows <= _MATRIX_ROWS or name == "distance-consistency"):
            return "ZADU", partial(by_zadu.zadu, self.values, labels, layout, [_ZADU[name]]), OWN
        if name == "spearman":
            return "floor: sorting the sampled pairs", partial(np.argsort, np.resize(layout, 819_200)), FLOOR
        rows = layout if name == "silhouette" else self.values
        return "floor: products with 2,600 rows", partial(_products, rows, 2600), FLOOR

    def readers(self) -> Iterator[Case]:
        import anndata
        import h5py

        values = np.round(self.values[:, :20], 4)
        frame, cells = pd.DataFrame(values).add_prefix("measure "), anndata.AnnData(values)

        def in_hdf5(path: Path, mode: str = "r") -> Any:
            with h5py.File(path, mode) as file:
                return file["values"][:] if mode == "r" else file.create_dataset("values", data=values)

        formats: dict[str, tuple[Callable[[Path], Any], Callable[[Path], Any]]] = {
            "csv": (partial(frame.to_csv, index=False), pd.read_csv),
            "parquet": (frame.to_parquet, pd.read_parquet),
            "npy": (partial(np.save, arr=values), np.load),
            "npz": (partial(np.savez, values=values), lambda path: np.load(path)["values"]),
            "h5": (partial(in_hdf5, mode="w"), in_hdf5),
            "h5ad": (cells.write_h5ad, anndata.read_h5ad),
        }
        gzipped = partial(
            frame.to_csv, sep="\t", index=False, compression={"method": "gzip", "compresslevel": 1}
        )
        formats["tsv.gz"] = gzipped, partial(pd.read_csv, sep="\t")
        if self.rows <= 100_000:  # writing a larger one takes minutes
            formats["xlsx"] = partial(frame.to_excel, index=False), partial(pd.read_excel, engine="calamine")
        for suffix, (write, read) in formats.items():
            write(path := self.folder / f"table.{suffix}")
            command = partial(list, ["embed", path, "-m", "pca", "-o", self.folder / "embedded.h5"])
            yield Case(suffix, partial(gf.load, path), "its library", partial(read, path), WRAPPED, command)

    def outputs(self) -> Iterator[Case]:
        from PIL import Image

        study, stored = rendering.study_of(self.layout, self.labels), self.folder / "study.h5"
        study.save(stored, overwrite=True)
        frame = pd.DataFrame(self.layout.astype(np.float32), columns=list("xyz")).assign(label=self.labels)
        peers = {
            "csv": ("pandas", frame.to_csv, OWN),
            "parquet": ("pandas", frame.to_parquet, WRAPPED),
            "partiview": ("savetxt", partial(np.savetxt, X=frame, fmt="%.6g"), OWN),
        }
        for to, (against, write, goal) in peers.items():
            path = self.folder / f"export-{to}"
            ours, command = partial(study.export, path, to=to), ["export", stored, "--to", to, "-o", path]
            yield Case(to, ours, against, partial(write, self.folder / "peer"), goal, partial(list, command))
        picture = self.folder / "picture.png"

        def markers() -> None:
            with rendering.markers(self.layout, self.labels, 2) as canvas:
                Image.fromarray(canvas.render()).save(picture)

        command = partial(list, ["render", stored, "-o", picture, "--size", "1024x768"])
        yield Case(
            "render", partial(study.render, picture, size=rendering.SIZE), "Markers", markers, OWN, command
        )


def _products(values: Any, count: int) -> None:
    chosen = values[:count].T
    for start in range(0, values.shape[0], 2000):
        values[start : start + 2000] @ chosen
