"""Small studies to analyse."""

from dataclasses import replace

import numpy as np

import glyphfold as gf
from glyphfold.results import Layout
from glyphfold.study import Study

TOPICS = {
    "fonts": ["font", "fonts", "Font", "serif"],
    "games": ["game", "games", "arcade", "puzzle"],
    "mail": ["mail", "IMAP", "spam", "mail"],
}


def laid_out(data, method="pca", dims=2):
    data = gf.load(data)
    return Study(data, {method: gf.embed(data, method, dims=dims)})


def drawn_at(data, positions):
    return Study(gf.load(data), {"given": Layout("given", np.asarray(positions, float))})


def blobs(rows=300, columns=6, count=3, seed=0):
    """Gaussian blobs on a circle, in the first two columns, and each row's blob."""
    blob = np.arange(rows) % count
    values = np.random.default_rng(seed).normal(size=(rows, columns))
    values[:, :2] += 5 * count * np.column_stack([f(2 * np.pi * blob / count) for f in (np.cos, np.sin)])
    return values, blob


def texts(rows=300):
    """Vectors with a text each, and each row's topic. A topic's texts also share a year."""
    values, topic = blobs(rows, 40)
    rng, words = np.random.default_rng(0), list(TOPICS.values())
    filler = ["tool", "simple", "library", "free", "small", "fast"]
    lines = [
        f"The {rng.choice(filler)} {rng.choice(words[t])} of {2001 + t} and a {rng.choice(filler)} thing"
        for t in topic
    ]
    return replace(gf.load(values), attributes={"text": np.array(lines, object)}), topic


def names_of(regions, groups):
    """The name of the region that holds most of each group."""
    most = [np.bincount(regions.of_rows[groups == group]).argmax() for group in np.unique(groups)]
    return [regions.regions[number].name for number in most]
