"""PaCMAP (Wang, Huang, Rudin and Shaposhnik, 2021) as an embedder."""

from typing import Annotated

from glyphfold.api import Array, Embedder, Space, dense, hookimpl


def embed(
    space: Space, dims: int, seed: int, *, neighbors: Annotated[int, "Near pairs for each row."] = 10
) -> Array:
    """PaCMAP: pulls near and mid-near pairs together, and pushes far pairs apart."""
    from pacmap import PaCMAP

    method = PaCMAP(n_components=dims, n_neighbors=neighbors, random_state=seed)
    positions: Array = method.fit_transform(dense(space.coordinates).copy())
    return positions


def unsuited(space: Space) -> str | None:
    return "It is slow on this many rows; name it to have it." if len(space) > 50_000 else None


@hookimpl
def glyphfold_embedders() -> list[Embedder]:
    return [Embedder("pacmap", embed, needs=("features",), distinct_rows=True, unsuited=unsuited)]
