"""AnnData in memory and in files of any age, 10x Genomics' files, and Loom."""

import gzip
import io

import anndata
import h5py
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.io import mmwrite

import glyphfold as gf
from glyphfold.dataset import dense
from glyphfold.errors import InputError
from glyphfold.inputs import load
from glyphfold.inputs.joining import annotations

COUNTS = np.random.default_rng(0).poisson(1.0, size=(20, 7))
CELLS, GENES = [f"AAC{row}-1" for row in range(20)], [f"G{at}" for at in range(7)]
TYPES = ["Gene Expression"] * 5 + ["Antibody Capture"] * 2
PCA = np.random.default_rng(1).normal(size=(20, 4))


def cells(form=sparse.csr_matrix):
    """Three variable genes in X, and all in raw."""
    obs = pd.DataFrame(
        {"type": pd.Categorical(["T", "B", "NK", "T"] * 5, ["T", "NK", "B"]), "depth": COUNTS.sum(1)}, CELLS
    )
    data = anndata.AnnData(form(COUNTS.astype("f4")), obs, pd.DataFrame(index=GENES))
    data.obsm = {"X_pca": PCA, "X_umap": PCA[:, :2], "frame": pd.DataFrame(PCA, CELLS, [*"abcd"])}
    data.uns["type_colors"] = ["#ff0000", "blue", "#00ff00ff"]
    data.raw = data
    return data[:, :3].copy()


def check(data, columns=7):
    np.testing.assert_array_equal(dense(data.values), COUNTS[:, :columns])
    assert (list(data.row_names), [column.name for column in data.columns]) == (CELLS, GENES[:columns])


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix, sparse.csc_matrix])
def test_views_raw_colours_and_genes(tmp_path, form):
    cells(form).write_h5ad(path := tmp_path / "a.h5ad")
    backed = anndata.read_h5ad(path, backed="r")
    for source in cells(form), cells(form)[:, :], path, backed:
        check(load(source), 3)
        check(load(source, key="raw/X"))
        np.testing.assert_array_equal(load(source, key="frame").values, PCA)
        data = load(source, label="type", key="X_pca")
        assert (data.labels.names, data.labels.colors) == (
            ("T", "NK", "B"),
            ("#ff0000", "#0000ff", "#00ff00"),
        )
        for data in load(source), load(source, key="obsm/X_pca"):
            np.testing.assert_array_equal(data.column("G6"), COUNTS[:, 6])
            assert (list(data.layouts), data.attributes["type"].colors[1]) == (["X_umap"], "#0000ff")
    backed.file.close()


def test_a_subset_has_its_own_rows_classes_and_layouts():
    whole = cells()
    kept = (whole.obs["type"] != "NK").to_numpy()
    data = load(whole[kept], label="type")
    np.testing.assert_array_equal(dense(data.values), COUNTS[kept, :3])
    np.testing.assert_array_equal(data.layouts["X_umap"], PCA[kept, :2])
    assert (data.labels.names, data.labels.colors) == (("T", "B"), ("#ff0000", "#00ff00"))


def test_the_summary_says_that_x_pca_could_be_the_data():
    assert "--key X_pca" in load(cells()).summary()
    assert "X_pca" not in load(cells(), key="X_pca").summary()


def test_a_comparison_takes_load_s_options_and_obsm_s_layouts(tmp_path):
    direct = gf.compare(cells(), [], criteria="pearson", label="type", key="X_pca")
    assert list(direct.layouts) == list(gf.compare(load(cells()), [], criteria=[]).layouts) == ["X_umap"]
    direct.save(tmp_path / "a.h5")
    np.testing.assert_array_equal(gf.open(tmp_path / "a.h5").data.column("G6"), COUNTS[:, 6])


def test_of_too_many_genes_only_those_named_are_kept(monkeypatch):
    monkeypatch.setattr(annotations, "_MOST_GENE_BYTES", 0)
    data = load(cells(), key="X_pca", ignore="G5,G6")
    assert (data.extra_names, list(data.attributes["G6"])) == ((), list(COUNTS[:, 6]))
    assert "too many" in data.summary()


def test_a_sampled_file_is_joined_by_its_cells_names(tmp_path):
    cells().write_h5ad(tmp_path / "a.h5ad")
    labels = pd.Series(["a"] * 5 + ["b"] * 15, CELLS)
    data = load(tmp_path / "a.h5ad", label=labels[::-1], sample=8)
    assert (list(data.labels.texts()), list(data.row_names)) == (list(labels), CELLS)
    assert (len(data.attributes["depth"]), len(data.layouts["X_umap"])) == (20, 20)


def write_sparse(group, matrix):
    group["data"], group["indices"], group["indptr"] = matrix.data, matrix.indices, matrix.indptr


def test_a_file_from_before_anndata_0_7(tmp_path):
    with h5py.File(path := tmp_path / "a.h5ad", "w") as file:
        file["X"] = COUNTS[:, :3].astype("f4")
        file["obs"] = np.array(
            [(name, row % 2) for row, name in enumerate(CELLS)], [("index", "S9"), ("type", "i1")]
        )
        file["var"] = np.array([(name,) for name in GENES[:3]], [("index", "S2")])
        file["raw.var"] = np.array([(name,) for name in GENES], [("index", "S2")])
        file["obsm"] = np.array([(row, row[:2]) for row in PCA], [("X_pca", "f8", 4), ("X_umap", "f8", 2)])
        file["uns/type_categories"], file["uns/type_colors"] = (
            np.array([b"T", b"B"]),
            np.array([b"#ff0000", b"#0000ff"]),
        )
        write_sparse(raw := file.create_group("raw.X"), sparse.csr_array(COUNTS))
        raw.attrs.update(h5sparse_format="csr", h5sparse_shape=COUNTS.shape)
    check(data := load(path, label="type"), 3)
    check(load(path, key="raw/X"))
    assert (data.labels.names, data.labels.colors, list(data.layouts)) == (
        ("T", "B"),
        ("#ff0000", "#0000ff"),
        ["X_umap"],
    )
    np.testing.assert_array_equal(load(path, key="X_pca").values, PCA)


@pytest.mark.parametrize(("prefix", "version"), [("", 2), ("", 3), ("GSM1_", 3)])
def test_cell_ranger_s_folders(tmp_path, prefix, version):
    mmwrite(matrix := io.BytesIO(), sparse.coo_array(COUNTS.T))
    genes = [f"ENS{at}\t{gene}" + f"\t{TYPES[at]}" * (version == 3) for at, gene in enumerate(GENES)]
    files = {"matrix.mtx": matrix.getvalue(), "barcodes.tsv": "\n".join(CELLS).encode()}
    files["features.tsv" if version == 3 else "genes.tsv"] = "\n".join(genes).encode()
    for name, content in files.items():
        path = tmp_path / (prefix + name + ".gz" * (version == 3))
        path.write_bytes(gzip.compress(content) if version == 3 else content)
    check(load(tmp_path), 5 if version == 3 else 7)
    if version == 3:
        assert load(tmp_path, key="Antibody Capture").values.shape == (20, 2)
    path.write_text("ENS0\tG0\n")
    with pytest.raises(InputError, match=r"7×20.*1 features"):
        load(tmp_path)


@pytest.mark.parametrize("groups", [["matrix"], ["GRCh38"], ["hg19", "mm10"]])
def test_cell_ranger_s_hdf5_files(tmp_path, groups):
    with h5py.File(path := tmp_path / "a.h5", "w") as file:
        for name in groups:
            write_sparse(group := file.create_group(name), sparse.csc_array(COUNTS.T.astype("i4")))
            group["shape"], group["barcodes"] = COUNTS.T.shape, np.array(CELLS, "S")
            group["features/name" if name == "matrix" else "gene_names"] = np.array(GENES, "S")
            if name == "matrix":
                group["features/feature_type"] = np.array(TYPES, "S")
    check(load(path, key=groups[1] if len(groups) > 1 else None), 5 if groups == ["matrix"] else 7)
    if len(groups) > 1:
        with pytest.raises(InputError, match=r"hg19, mm10.*--key"):
            load(path)


@pytest.mark.parametrize(
    ("cell", "gene", "text"), [("CellID", "Gene", "S"), ("obs_names", "var_names", object)]
)
def test_loom(tmp_path, cell, gene, text):
    with h5py.File(path := tmp_path / "a.loom", "w") as file:
        file["matrix"], file["layers/spliced"] = COUNTS.T.astype("f4"), 2 * COUNTS.T.astype("u2")
        file[f"col_attrs/{cell}"], file[f"row_attrs/{gene}"] = np.array(CELLS, text), np.array(GENES, text)
        file["col_attrs/Clusters"], file["col_attrs/tsne"] = np.arange(20) % 2, PCA[:, :2]
    check(data := load(path, label="Clusters"))
    assert data.labels.names == ("0", "1")
    np.testing.assert_array_equal(dense(load(path, key="spliced").values), 2 * COUNTS)
