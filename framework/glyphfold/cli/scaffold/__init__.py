"""Writing a new plugin's package."""

from __future__ import annotations

import re
from importlib.resources import files
from pathlib import Path
from string import Template

from glyphfold.errors import InputError
from glyphfold.plugin.contract import Descriptor
from glyphfold.plugin.registry import registry
from glyphfold.results import ORIGINAL
from glyphfold.runtime.files import reporting_failure


def write_package(kind: str, folder: Path) -> str:
    """Write an installable package with one working plugin, named after `folder`. Returns that name."""
    name = folder.name.lower()
    if not re.fullmatch(r"[a-z][a-z0-9]*([-_][a-z0-9]+)*", name):
        raise InputError(
            f"{folder.name!r} cannot name a plugin. Use letters, digits and hyphens, as in my-{kind}."
        )
    if name in (ORIGINAL, "plugins", *(plugin.name for plugin in registry().all(Descriptor))):
        raise InputError(f"The name {name!r} is taken. Choose another.")
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} exists already. Choose another name, or move it away.")
    module = "glyphfold_" + name.replace("-", "_")
    sources = {
        "pyproject.toml": "pyproject.toml",
        "README.md": "README.md",
        f"src/{module}/__init__.py": f"{kind}.py",
        f"tests/test_{module}.py": "test.py",
    }
    with reporting_failure(folder):
        for path, source in sources.items():
            template = Template((files(__name__) / "templates" / f"{source}.in").read_text("utf-8"))
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_text(template.substitute(name=name, module=module, kind=kind), "utf-8")
        (folder / "src" / module / "py.typed").touch()
    return name
