"""`tune` beside Optuna with openTSNE and ZADU, and how often it claims to separate random labels.

`--noise` runs the second. The peer takes about ten seconds a trial, so by default it runs 4 and its time is
scaled to 40. With `--full` it runs all 40, and only then are the best scores comparable.
"""

from __future__ import annotations

import sys
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

import glyphfold as gf
from benchmarks.inputs import fashion
from benchmarks.timing import show, timed

TRIALS = 40


def by_peers(pixels: Any, trials: int) -> Any:
    """The layout with the best trustworthiness. ZADU ranks the data once for all trials."""
    import optuna
    from openTSNE import TSNE
    from zadu import ZADU

    scorer, layouts = ZADU([{"id": "tnc", "params": {"k": 20}}], pixels), []

    def objective(trial: Any) -> float:
        perplexity = trial.suggest_float("perplexity", 5, 100, log=True)
        layouts.append(np.asarray(TSNE(perplexity=perplexity, n_jobs=-1, random_state=0).fit(pixels)))
        return float(scorer.measure(layouts[-1])[0]["trustworthiness"])

    optuna.logging.set_verbosity(optuna.logging.WARNING)
    study = optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(seed=0))
    study.optimize(objective, trials)
    return layouts[study.best_trial.number]


def speed(peer_trials: int) -> None:
    pixels = fashion()[0][:5000].reshape(5000, -1) / 255
    gf.tune(pixels[:3500], ["tsne"], "trustworthiness", trials=1)
    ours = timed(partial(gf.tune, pixels, ["tsne"], "trustworthiness", TRIALS), repeats=1)
    peer = timed(partial(by_peers, pixels, peer_trials), repeats=1)
    mine, theirs = (
        gf.score(pixels, layout, ["trustworthiness"])["trustworthiness"].value
        for layout in (ours.result.layouts[ours.result.best], peer.result)
    )
    note = f"| trustworthiness {mine:.5f} against {theirs:.5f} in {peer_trials} trials"
    scaled = replace(peer, seconds=peer.seconds * TRIALS / peer_trials)
    show("40 trials of tsne, 5,000×784", ours, "Optuna, openTSNE and ZADU", scaled, 10, note)


def false_claims(runs: int = 20) -> None:
    claims = 0
    for seed in range(runs):
        rng = np.random.default_rng(seed)
        data = gf.load(rng.standard_normal((150, 10)), label=rng.integers(2, size=150))
        table = gf.tune(data, criterion="knn-accuracy", seed=seed).table
        claims += table.loc[table["criterion"] == "knn-accuracy", "beats_chance"].any()
    print(f"150 rows of noise with random labels: a layout beats chance in {claims} of {runs} runs")


if __name__ == "__main__":
    if "--noise" in sys.argv:
        false_claims()
    else:
        speed(TRIALS if "--full" in sys.argv else 4)
