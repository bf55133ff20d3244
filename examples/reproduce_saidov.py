"""The six tables of Saidov (2017), each beside what Glyphfold computes.

    python examples/reproduce_saidov.py echocardiogram.data

The file is the Echocardiogram data set of the UCI Machine Learning Repository, as it is published there.
"""

from __future__ import annotations

import argparse
from itertools import zip_longest
from math import floor
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.decomposition import PCA
from sklearn.preprocessing import scale

import glyphfold as gf

SPACES = ("original", "expanded", "reduced")
COLUMNS = [
    *("survival", "class", "age", "effusion", "fractional_shortening", "epss", "lvdd"),
    *("wall_motion_score", "wall_motion_index", "mult", "name", "group", "alive_at_1"),
]

# The paper's figures. For compactness: K1 and its groups, K2 and its groups, and both together.
WEIGHTS = {
    "original": (0.748106, 0.452188, 0.324245),
    "expanded": (0.787037, 0.517507, 0.382487, 0.335042),
    "reduced": (0.748106, 0.452188, 0.324081),
}
DATA = {
    "original": (0.491234, 3, 0.833910, 4, 0.599113),
    "expanded": (0.448867, 4, 0.833910, 4, 0.570084),
    "reduced": (0.921110, 4, 0.782006, 5, 0.877318),
}
ALL_LATENT = {
    "original": (0.973338, 2, 0.737024, 4, 0.898943),
    "expanded": (0.800219, 4, 0.304498, 14, 0.644158),
    "reduced": (0.947041, 3, 0.782006, 5, 0.895086),
}
LINEAR = {
    "original": (0.598612, 14, 0.252595, 13, 0.489680),
    "expanded": (0.323228, 11, 0.233564, 13, 0.295000),
    "reduced": (0.686267, 8, 0.297577, 7, 0.563902),
}
TWO_LATENT = {
    "original": (0.800949, 6, 0.636678, 6, 0.749234),
    "expanded": (0.133674, 17, 0.429065, 13, 0.226667),
    "reduced": (0.846603, 5, 0.647058, 5, 0.783783),
}
PRINCIPAL = {
    "eigenvalues above 1": (0.448502, 12, 0.243944, 11, 0.384104),
    "first two": (0.600073, 8, 0.411764, 9, 0.540790),
}


def sample(path: Path) -> pd.DataFrame:
    """The 108 rows that give the paper's Table 2. The paper does not list them; this is a reconstruction."""
    raw = pd.read_csv(path, names=COLUMNS, na_values="?", on_bad_lines=lambda row: row[:13], engine="python")
    raw = raw.drop(columns="name").apply(pd.to_numeric, errors="coerce")
    table = raw[raw[COLUMNS[:10]].notna().all(axis=1) | raw.index.isin([77, 94])].copy()
    table["class"] = table["class"].map({0: "K1", 1: "K2"})
    for name in ("effusion", "alive_at_1"):
        table[name] = table[name].map({0: "no", 1: "yes"}).fillna("unknown")
    return table.fillna({"group": 3}).fillna(table.mean(numeric_only=True)).reset_index(drop=True)


def latent_features(data: gf.Dataset) -> np.ndarray:
    """All of them, three at a time."""
    found = gf.embed(data, "nonlinear")
    skips = range(3, len(found.model["latents"]), 3)
    axes = np.hstack([found.positions, *(gf.embed(data, "nonlinear", skip=n).positions for n in skips)])
    return axes[:, axes.any(axis=0)]


def cut_off(value: float | None) -> str:
    """Six digits, not rounded, as in the paper."""
    return "" if value is None else f"{floor(round(value * 1e6, 4)) / 1e6:.6f}"


def weights_table(latents: dict[str, np.ndarray], labels: pd.Series) -> list[bool]:
    print(f"\nTable 1. Weights of the latent features\n{'':21}{'paper':10}ours")
    agreed = []
    for space, axes in latents.items():
        columns = (gf.load(axis[:, None], label=labels) for axis in axes.T)
        ours = [gf.score(column, None, "interval-weight")["interval-weight"].value for column in columns]
        for place, (theirs, mine) in enumerate(zip_longest(WEIGHTS[space], ours), 1):
            agreed.append(cut_off(theirs) == cut_off(mine))
            verdict = "agrees" if agreed[-1] else "differs"
            print(f"{f'{space}, {place}':21}{cut_off(theirs):10}{cut_off(mine):10}{verdict}")
    return agreed


def compactness_table(title: str, paper: dict[str, tuple], spaces: dict[str, gf.Dataset]) -> list[bool]:
    def row(k1: float, k1_groups: int, k2: float, k2_groups: int, overall: float) -> str:
        return f"{f'{cut_off(k1)} ({k1_groups})':15}{f'{cut_off(k2)} ({k2_groups})':15}{cut_off(overall)}"

    print(f"\n{title}\n{'':28}{'K1 (groups)':15}{'K2 (groups)':15}overall")
    agreed = []
    for name, data in spaces.items():
        score = gf.score(data, None, "compactness")["compactness"]
        classes = np.array(data.labels.names)[data.labels.codes]
        k1, k2 = ((score.per_class[k], len(set(score.details["group"][classes == k]))) for k in ("K1", "K2"))
        theirs, ours = row(*paper[name]), row(*k1, *k2, score.value)
        agreed.append(theirs == ours)
        print(f"{name:21}paper  {theirs}\n{'':21}ours   {ours}  {'agrees' if agreed[-1] else 'differs'}")
    return agreed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("path", type=Path, help="the raw UCI file, echocardiogram.data")
    path = parser.parse_args().path
    if not path.is_file() or len(table := sample(path)) != 108:
        parser.error(f"{path} is not the raw UCI file, which has 132 rows of 13 values and no header.")
    labels = table["class"]
    data = {space: gf.load(table, label="class", metric="zhuravlev", space=space) for space in SPACES}
    print(data["original"].summary())

    def points(layouts: dict[str, np.ndarray]) -> dict[str, gf.Dataset]:
        return {name: gf.load(axes, label=labels, metric="zhuravlev") for name, axes in layouts.items()}

    latents = {space: latent_features(data[space]) for space in SPACES}
    planes = {space: gf.embed(data[space], "linear", dims=2).positions for space in SPACES}
    pca = PCA().fit_transform(scale(pd.get_dummies(table.drop(columns="class"), dtype=float)))
    principal = {
        "eigenvalues above 1": pca[:, pca.var(axis=0) > 1],
        "first two": gf.embed(data["original"], "pca", dims=2).positions,
    }
    tables = [
        weights_table(latents, labels),
        compactness_table("Table 2. Compactness of the data", DATA, data),
        compactness_table("Table 3. Nonlinear mapping, all latent features", ALL_LATENT, points(latents)),
        compactness_table("Table 4. Linear mapping, in a plane", LINEAR, points(planes)),
        compactness_table(
            "Table 5. Nonlinear mapping, first two latent features",
            TWO_LATENT,
            points({space: axes[:, :2] for space, axes in latents.items()}),
        ),
        compactness_table("Table 6. PCA of the original space", PRINCIPAL, points(principal)),
    ]
    print()
    for number, agreed in enumerate(tables, 1):
        verdict = "reproduced" if all(agreed) else "partly reproduced" if any(agreed) else "not reproduced"
        print(f"Table {number}: {verdict} ({sum(agreed)} of {len(agreed)} rows agree to six digits).")
    print("The paper does not say which rows it kept, how it split them or how it searched η.")
    print("As in the paper, every mapping is scored on the rows that it was fitted on, which flatters it.")


if __name__ == "__main__":
    main()
