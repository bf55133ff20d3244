"""Options that are defined once and added to several commands."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping
from functools import wraps
from typing import Any

Command = Callable[..., Any]


def with_options(command: Command, options: Mapping[str, Any], gathered_as: str = "") -> Command:
    """The command with further options, each a name and its typer annotation.

    It takes those that were given as one dictionary, the keyword `gathered_as`; without it, it sees none.
    """

    @wraps(command)
    def extended(*arguments: Any, **values: Any) -> Any:
        given = {name: value for name in options if (value := values.pop(name, None)) not in (None, [])}
        return command(*arguments, **values, **({gathered_as: given} if gathered_as else {}))

    own = inspect.signature(command, eval_str=True).parameters.values()
    parameters = [parameter for parameter in own if parameter.name != gathered_as] + [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)
        for name, annotation in options.items()
    ]
    vars(extended)["__signature__"] = inspect.Signature(parameters)
    extended.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return extended
