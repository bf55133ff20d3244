"""Studies built by hand, and a comparison of two studies field by field."""

import dataclasses
from collections.abc import Mapping

import numpy as np
import scipy.sparse

from glyphfold.dataset import Categories, Column, Dataset
from glyphfold.results import Explanation, Layout, Results, Score, Trial


def plain(*names, rows=50, seed=0):
    """The same data for the same seed, with a layout and a score for each name."""
    rng = np.random.default_rng(seed)
    labels = Categories("kind", np.arange(rows, dtype=np.int32) % 2, ("a", "b"))
    data = Dataset(rng.random((rows, 3)), (Column("x"), Column("y"), Column("z")), labels=labels)
    layouts = {name: Layout(name, data.values + len(name)) for name in names}
    return Results(data, layouts, [Score(name, "stress", 0.5) for name in names])


def full(rows=40):
    """A study in which nearly every field is set, with awkward names."""
    rng = np.random.default_rng(0)
    codes = np.arange(rows, dtype=np.int32) % 3 - 1
    values = np.column_stack([rng.random(rows), codes + 1, np.arange(rows)])
    values[3, 0] = np.nan
    data = Dataset(
        values,
        (Column("km/h"), Column("größe", ("", "NA", "..")), Column("when", is_time=True)),
        named=True,
        metric="zhuravlev",
        space="expanded",
        labels=Categories("/", codes, ("None", "木")),
        row_names=np.array([f"row\n{i}\0" for i in range(rows)], dtype=object),
        groups=Categories("patient", np.arange(rows, dtype=np.int32) // 20, ("p1", "p2")),
        attributes={
            "path": np.array(["é" * i for i in range(rows)], dtype=object),
            "form": rng.random(rows),
            "batch": Categories("batch", codes, ("late", "early"), ("#102030", "#405060")),
        },
        extra_values=scipy.sparse.random_array((rows, 2), density=0.3, format="csr", rng=0),
        extra_names=("CD4", "CD8"),
        lines=np.arange(rows) + 2,
        color_scale="form",
        probabilities=rng.dirichlet([1, 1], rows).astype(np.float32),
        probability_names=("None", "木"),
        predictions=Categories("predicted", codes[::-1], ("None", "木", "other")),
        pictures=rng.integers(0, 256, (rows, 4, 5, 3), dtype=np.uint8),
        source="trees.csv",
        notes=("x" * 70_000,),
    )
    layout = Layout(
        "isomap:neighbors=5/a",
        np.asfortranarray(rng.random((rows, 3), np.float32)),
        method="isomap",
        options={"neighbors": 5, "form": "dense", "list": [1.5, None, {"a": True}]},
        seed=2**63,
        metric="cosine",
        space="reduced",
        plugin="glyphfold 0.1.0",
        supervised=True,
        exact=False,
        collapsed=True,
        notes=("one", "two"),
        seconds=0.25,
        model={"a/b": np.eye(2), "one": np.array(3.0), "none": np.empty((0, 3)), "mask": codes > 0},
        fitted_rows=np.arange(0, rows, 2),
        centres={".": np.ones(3)},
        axes=("PC1, 9%", "", "é"),
        gradations={"größe": ("NA", "..", "")},
        explanation=Explanation("text", {"km/h": 0.5}, ('x["km/h"]',)),
    )
    few = np.where(np.arange(rows) % 10 == 0, 0.5, np.nan).astype(np.float32)
    scores = [
        Score(layout.name, "lcmc:k=5", 0.5, 0.6, 0.1, -np.inf, np.inf, False, True, False, per_point=few),
        Score("original", "compactness", 1 / 3, per_class={"木": 0.2, "None": np.nan}, aspect="classes"),
        Score(layout.name, "rnx-auc", per_point=rng.random(rows), details={"curve": rng.random((9, 2))}),
        Score(layout.name, "stress", error="broke", higher_is_better=False, replicates=rng.random(5)),
    ]
    results = Results(
        data, {layout.name: layout}, scores, {"lda": "why"}, {"umap": "how"}, ["glyphfold x"], 7
    )
    trials = [Trial("isomap", {"neighbors": 5}, "lcmc", 0.5, rows, 0.1), Trial("umap", error="broke")]
    return dataclasses.replace(results, cautions=["Take care."], winner=layout.name, trials=trials)


def assert_same(a, b, where="study"):
    if dataclasses.is_dataclass(a):
        for field in dataclasses.fields(a):
            if field.name not in ("placer", "parts"):
                assert_same(getattr(a, field.name), getattr(b, field.name), f"{where}.{field.name}")
    elif isinstance(a, Mapping):
        assert list(a) == list(b), where
        for key in a:
            assert_same(a[key], b[key], f"{where}[{key!r}]")
    elif isinstance(a, tuple | list):
        assert type(a) is type(b) and len(a) == len(b), where
        for index, pair in enumerate(zip(a, b, strict=True)):
            assert_same(*pair, f"{where}[{index}]")
    elif scipy.sparse.issparse(a):
        assert isinstance(b, scipy.sparse.csr_array), where
        assert_same(a.toarray(), b.toarray(), where)
    elif isinstance(a, np.ndarray) and a.dtype.kind in "OUT":
        assert a.tolist() == b.tolist(), where
    elif isinstance(a, np.ndarray):
        np.testing.assert_array_equal(a, b, err_msg=where, strict=True)
    else:
        assert a == b or (a != a and b != b), where
