"""Results that are worked out once, whichever thread asks first."""

from __future__ import annotations

import threading
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

Value = TypeVar("Value")


class Memo(dict[Hashable, Any]):
    """It travels to a cluster empty, since working things out again costs less than sending them."""

    def __reduce__(self) -> tuple[Any, ...]:
        return Memo, ()

    def once(self, key: Hashable, compute: Callable[[], Value]) -> Value:
        if key not in self:
            with self.setdefault((Memo, key), threading.RLock()):
                if key not in self:
                    self[key] = compute()
        return self[key]  # type: ignore[no-any-return]
