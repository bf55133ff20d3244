"""Progress of long work. Nothing is shown unless a caller, such as the command line, listens."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar

Advance = Callable[[], None]
Listener = Callable[[str, int | None], AbstractContextManager[Advance]]

_listener: ContextVar[Listener | None] = ContextVar("progress", default=None)


def stage(description: str, steps: int | None = None) -> AbstractContextManager[Advance]:
    """Announce a stage of work. The context's value is called once after each step."""
    listener = _listener.get()
    return listener(description, steps) if listener and description else nullcontext(lambda: None)


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    """Send the stages announced inside this context to `listener`."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)
