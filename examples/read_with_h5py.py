"""Print a study's layouts and scores with h5py alone: python examples/read_with_h5py.py STUDY.h5"""

import json
import sys

import h5py
import numpy as np


def array(file, entry):
    """The array that an entry of the manifest stands for. docs/file-format.md describes the forms."""
    match entry["form"]:
        case "dense":
            return file[entry["path"]][()]
        case "text":
            lines = file[entry["path"]][()].tobytes().splitlines()
            return np.array([string for line in lines for string in json.loads(line)], dtype=object)
        case "letters":
            letters = file[entry["path"]][()]
            return letters.view(f"<U{letters.shape[1]}")[:, 0]
        case "scattered":
            whole = np.full(entry["length"], np.nan)
            whole[array(file, entry["rows"])] = array(file, entry["values"])
            return whole
        case "csr":
            from scipy.sparse import csr_array

            parts = tuple(array(file, entry[part]) for part in ("data", "indices", "indptr"))
            return csr_array(parts, tuple(entry["shape"]))


def main(path):
    with h5py.File(path, "r") as file:
        study = json.loads(file["manifest"][()])
        data = study["data"]
        print("columns:", [column["name"] for column in data["columns"]])
        print("values:", array(file, data["values"]).shape)
        if data["row_names"]:
            print("first row:", repr(array(file, data["row_names"])[0]))
        if labels := data["labels"]:
            codes = array(file, labels["codes"])
            print("classes:", {name: int((codes == code).sum()) for code, name in enumerate(labels["names"])})
        for name, layout in study["layouts"].items():
            print(f"{name!r} puts the first row at", array(file, layout["positions"])[0])
        for score in study["scores"]:
            rows = np.isfinite(array(file, score["per_point"])).sum() if score["per_point"] else 0
            print(f"{score['layout']!r} {score['criterion']!r}: {score['value']} ({rows} row values)")


if __name__ == "__main__":
    main(sys.argv[1])
