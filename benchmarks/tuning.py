"""`tune` beside Optuna with openTSNE and ZADU, and how often it claims to separate random labels.

The peer's 40 trials take many minutes, so it is stopped after 40 seconds, or as many as the argument says,
and its time is scaled to 40 trials. `--noise` counts the false claims instead.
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


def by_peers(pixels: Any, seconds: float) -> tuple[Any, list[float]]:
    """The layout with the best trustworthiness, and each trial's time. ZADU ranks the data only once."""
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
    study.optimize(objective, TRIALS, timeout=seconds)
    return layouts[study.best_trial.number], [t.duration.total_seconds() for t in study.trials if t.duration]


def speed(peer_seconds: float) -> None:
    pixels = fashion()[0][:5000].reshape(5000, -1) / 255
    gf.tune(pixels[:3500], ["tsne"], "trustworthiness", trials=1)
    ours = timed(partial(gf.tune, pixels, ["tsne"], "trustworthiness", TRIALS), repeats=1)
    peer = timed(partial(by_peers, pixels, peer_seconds), repeats=1)
    best, times = peer.result
    mine, theirs = (
        gf.score(pixels, layout, ["trustworthiness"])["trustworthiness"].value
        for layout in (ours.result.layouts[ours.result.best], best)
    )
    note = f"| trustworthiness {mine:.5f} against {theirs:.5f} in {len(times)} trials"
    scaled = replace(peer, seconds=peer.seconds + (TRIALS - len(times)) * float(np.mean(times[1:] or times)))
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
        speed(float(sys.argv[1]) if sys.argv[1:] else 40)
