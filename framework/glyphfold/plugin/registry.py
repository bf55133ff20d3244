"""Finding plugins. Each is loaded alone, so a faulty one is reported by name and costs only itself."""

from __future__ import annotations

import inspect
import os
import re
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.metadata import entry_points
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar, get_args
from zlib import crc32

import pluggy

from glyphfold.errors import GlyphfoldError, InputError, PluginError, blamed_on, unknown_name
from glyphfold.plugin import hooks
from glyphfold.plugin.contract import Criterion, Descriptor, Embedder, Metric, Need
from glyphfold.plugin.options import options_of
from glyphfold.results import ORIGINAL

Plugin = TypeVar("Plugin", bound=Descriptor)

HOOKS: dict[type[Descriptor], str] = {
    Embedder: "glyphfold_embedders",
    Metric: "glyphfold_metrics",
    Criterion: "glyphfold_criteria",
}
UNPACKAGED = "unpackaged"
_ARGUMENTS = {"embedder": ("space", "dims", "seed"), "metric": ("data",), "criterion": ("pair",)}
_RESERVED_OPTIONS = {"dims", "seed", "metric", "space"}


def kind_of(descriptor: Descriptor) -> str:
    """ "embedder", "metric" or "criterion"."""
    return next(kind.__name__.lower() for kind in HOOKS if isinstance(descriptor, kind))


def _check_signature(descriptor: Descriptor, kind: str) -> None:
    with blamed_on(f"Reading the options of {descriptor.name}"):
        options = options_of(descriptor).keys()
    if kind == "embedder" and (reserved := _RESERVED_OPTIONS & options):
        raise PluginError(
            f"{descriptor.name} has an option {min(reserved)!r}, which Glyphfold sets. Rename it."
        )
    try:
        inspect.signature(descriptor.function).bind(*_ARGUMENTS[kind], **dict.fromkeys(options))
    except TypeError:
        returns = " It returns a function of two blocks of rows." if kind == "metric" else ""
        raise PluginError(
            f"The {kind} {descriptor.name} must take ({', '.join(_ARGUMENTS[kind])}, *, options).{returns}"
        ) from None


@dataclass(frozen=True)
class Fault:
    plugin: str
    message: str


class Registry:
    """The plugins known to this process."""

    def __init__(self) -> None:
        self.faults: list[Fault] = []
        self.file_modules: list[ModuleType] = []
        self._descriptors: dict[tuple[str, str], Descriptor] = {}
        self._origins: dict[tuple[str, str], str] = {}
        self._loading = UNPACKAGED

    def all(self, kind: type[Plugin]) -> list[Plugin]:
        return [descriptor for descriptor in [*self._descriptors.values()] if isinstance(descriptor, kind)]

    def find(self, kind: type[Plugin], name: str) -> Plugin:
        """The plugin of that name, or an error that suggests one."""
        known = {descriptor.name: descriptor for descriptor in self.all(kind)}
        if (found := known.get(name.lower()) or known.get(name.lower().replace("_", "-"))) is not None:
            return found
        error = unknown_name("plugin" if kind is Descriptor else kind.__name__.lower(), name, known)
        faults = (f"Not loaded: {fault.plugin}: {fault.message}" for fault in self.faults)
        remedy = "If it is a plugin of yours, install it or name its file with --plugin."
        raise InputError(" ".join([str(error), remedy, *faults]))

    def origin(self, descriptor: Descriptor) -> str:
        """The package and version that a plugin came from."""
        key = kind_of(descriptor), descriptor.name
        return self._origins[key] if self._descriptors.get(key) == descriptor else UNPACKAGED

    def register(self, descriptor: Plugin) -> Plugin:
        """Add one plugin. One from a script or notebook may be replaced by a later one of its name."""
        if not isinstance(descriptor, tuple(HOOKS)) or not callable(descriptor.function):
            raise PluginError(
                f"Expected an Embedder, Metric or Criterion with a function, not {descriptor!r}."
            )
        name, kind = descriptor.name, kind_of(descriptor)
        if not re.fullmatch(r"[a-z0-9][a-z0-9_.-]*", name) or name == ORIGINAL:
            raise PluginError(f"{name!r} cannot name a plugin. Use lower-case letters, digits and hyphens.")
        if (
            owner := self._origins.get((kind, name))
        ) is not None and not owner == self._loading == UNPACKAGED:
            raise PluginError(f"The {kind} name {name!r} is taken by {owner}. Choose another.")
        for need in set(descriptor.needs) - set(get_args(Need)):
            raise PluginError(f"{name}: {unknown_name('need', need, get_args(Need))}")
        _check_signature(descriptor, kind)
        self._descriptors[kind, name], self._origins[kind, name] = descriptor, self._loading
        return descriptor

    def discover(self) -> None:
        """Load the entry-point group `glyphfold`: the built-ins first, so that their names are safe."""
        points = {
            p: f"{p.dist.name} {p.dist.version}" if p.dist else p.name
            for p in entry_points(group="glyphfold")
        }
        for point in sorted(
            points, key=lambda p: (not points[p].startswith("glyphfold "), points[p], p.name)
        ):
            self._load(points[point], point.load)

    def load_file(self, path: Path) -> None:
        """Run a Python file that the user named, and take what it registers or offers through hooks."""
        if not path.is_file():
            raise InputError(f"There is no plugin file {path}. Give the path of a .py file.")
        self._load(path.name, lambda: self._import_file(path.resolve()))

    def _import_file(self, path: Path) -> ModuleType:
        """Under its own name where that is free, since numba's cache finds a kernel's module by name."""
        name = re.sub(r"\W", "_", path.stem)
        if name in sys.modules or ((other := find_spec(name)) and other.origin != str(path)):
            name += f"_{crc32(os.fsencode(path)):x}"
        sys.modules[name] = module = ModuleType(name)
        module.__file__ = str(path)
        exec(compile(path.read_bytes(), path, "exec", dont_inherit=True), vars(module))
        self.file_modules.append(module)
        return module

    def _load(self, origin: str, load: Callable[[], Any]) -> None:
        self._loading, before = origin, (len(self._descriptors), len(self.faults))
        with self._reporting():
            with blamed_on("Its import"):
                module = load()
            for name in sorted({n for n in dir(module) if n.startswith("glyphfold_")} - {*HOOKS.values()}):
                if callable(getattr(module, name)):
                    self.faults.append(Fault(origin, str(unknown_name("hook", name, HOOKS.values()))))
            manager = pluggy.PluginManager("glyphfold")
            manager.add_hookspecs(hooks)
            with blamed_on("Its hooks"):
                manager.register(module, origin)
                if before[1] == len(self.faults):
                    manager.check_pending()
            for kind, hook in HOOKS.items():
                with self._reporting():
                    self._take(kind, hook, getattr(manager.hook, hook))
            if before == (len(self._descriptors), len(self.faults)):
                raise PluginError(
                    "It offers no plugin. Mark a function with @gf.embedder, @gf.metric or @gf.criterion; "
                    "or mark a hook with @hookimpl, and return a list from it."
                )
        self._loading = UNPACKAGED

    def _take(self, kind: type[Descriptor], hook: str, call: Callable[[], list[Any]]) -> None:
        with blamed_on(f"Its hook {hook}, which must return a list of {kind.__name__},"):
            offered = [descriptor for result in call() for descriptor in result]
        for descriptor in offered:
            with self._reporting():
                if not isinstance(descriptor, kind):
                    raise PluginError(f"{hook} gave a {type(descriptor).__name__}, not {kind.__name__}(...).")
                self.register(descriptor)

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except GlyphfoldError as error:
            self.faults.append(Fault(self._loading, str(error)))


_registry: Registry | None = None
_filling: Registry | None = None
_discovery = threading.RLock()
_DEADLOCK_SECONDS = 10


def registry() -> Registry:
    """This process's registry. Plugins are discovered at the first call, which other threads wait for."""
    global _registry, _filling
    if _registry is None:
        with _discovery:
            if _filling is not None:  # called by a plugin's module, which discovery is importing
                return _filling
            if _registry is None:
                _filling = Registry()
                try:
                    _filling.discover()
                    _registry = _filling
                finally:
                    _filling = None
    return _registry


def _register(descriptor: Descriptor) -> None:
    """Discovery on another thread may be waiting to import the very module that calls this."""
    if _discovery.acquire(timeout=_DEADLOCK_SECONDS):
        try:
            registry().register(descriptor)
        finally:
            _discovery.release()
    else:
        (_filling or registry()).register(descriptor)


def _registrar(kind: type[Descriptor]) -> Callable[..., Any]:
    def decorate(function: Callable[..., Any] | None = None, /, *, name: str = "", **declared: Any) -> Any:
        if function is None:
            return lambda function: decorate(function, name=name, **declared)
        _register(kind(name or function.__name__.lower().replace("_", "-"), function, **declared))
        return function

    decorate.__doc__ = f"Register a function, with any fields of `{kind.__name__}`. Works as a decorator too."
    return decorate


embedder, metric, criterion = map(_registrar, HOOKS)
