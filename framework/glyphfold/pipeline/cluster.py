"""Running tasks on a Dask cluster. Dask schedules and retries them; the tasks are the local ones."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

from glyphfold.errors import GlyphfoldError, InputError, missing_extra
from glyphfold.plugin.contract import Descriptor
from glyphfold.plugin.registry import registry
from glyphfold.runtime.threads import blocks, in_threads, using_cluster

_CONNECT_SECONDS = 5
_TURNS = 8  # batches for each worker, so that a slow or lost one holds up little
_BATCH = 64


class ClusterError(GlyphfoldError):
    """The cluster cannot do the work."""


@contextmanager
def on_cluster(client: Any, plugins: Iterable[Descriptor]) -> Iterator[None]:
    """Send the tasks of this context to a Dask client, or to the scheduler at an address. None is local."""
    if client is None:
        yield
        return
    with ExitStack() as stack:
        if isinstance(client, str):
            client = stack.enter_context(_connect(client))
        _check_workers(client, {plugin.name: registry().origin(plugin) for plugin in plugins})
        stack.enter_context(using_cluster(partial(_run, client, [])))
        yield


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise missing_extra("A cluster", "dask") from None
    try:
        return Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError, RuntimeError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address} ({error}). Start one with `dask scheduler`, "
            "and give the address that it prints; or leave the scheduler out to run on this machine."
        ) from None


def _check_workers(client: Any, origins: dict[str, str]) -> None:
    """Every worker needs the same version of each package. Unpackaged plugins travel with the tasks."""
    from importlib.metadata import version

    def installed(package: str) -> str:  # nested, so that it is sent whole to a worker that lacks Glyphfold
        from importlib import metadata

        return next((found.version for found in metadata.distributions(name=package)), "")

    try:
        client.wait_for_workers(1, timeout=_CONNECT_SECONDS)
    except TimeoutError:
        raise ClusterError("The cluster has no workers. Start one with `dask worker ADDRESS`.") from None
    packaged = {
        origin: name for name, origin in origins.items() if " " in origin and not origin.endswith(".py")
    }
    for origin, name in (packaged | {f"glyphfold {version('glyphfold')}": "Glyphfold itself"}).items():
        package, _, wanted = origin.partition(" ")
        for worker, found in client.run(installed, package).items():
            if found != wanted:
                has = f"has version {found} of" if found else "lacks"
                raise ClusterError(
                    f"The worker {worker} {has} {package}, for {name}. Install {origin} there."
                )


def _run(
    client: Any,
    sent: list[Any],
    function: Callable[[Any, Any], Any],
    shared: Any,
    items: Sequence[Any],
    threads: bool,
) -> Iterator[Any]:
    """`sent` is the last function and data, and their copy on the workers, which keeps what it worked out."""
    import warnings

    import cloudpickle
    from distributed import KilledWorker

    for module in registry().file_modules:  # the workers cannot import these
        cloudpickle.register_pickle_by_value(module)
    # A task's result, unlike scattered data, is made again if the workers that hold it are lost.
    if not (sent and sent[0] is function and sent[1] is shared):
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            pickled = cloudpickle.dumps((function, shared))
            sent[:] = function, shared, client.submit(cloudpickle.loads, pickled, pure=False)
    size = min(_BATCH, len(items) // (_TURNS * max(1, len(client.nthreads())))) if threads else 1
    batches = (cloudpickle.dumps(items[batch]) for batch in blocks(len(items), size))
    futures = [client.submit(_task, sent[2], batch, pure=False) for batch in batches]
    try:
        while futures:
            yield from futures.pop(0).result()
    except KilledWorker:
        raise ClusterError("One task killed several workers in turn. Give the workers more memory.") from None
    finally:
        client.cancel(futures)


def _task(held: tuple[Callable[[Any, Any], Any], Any], batch: bytes) -> list[Any]:
    import cloudpickle

    return in_threads(partial(held[0], held[1]), cloudpickle.loads(batch))
