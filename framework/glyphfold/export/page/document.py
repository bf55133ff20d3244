"""The HTML file, and the one script and one style sheet that it and the notebook's widget run on."""

from __future__ import annotations

import base64
import hashlib
import html
import json
import posixpath
import re
from collections.abc import Iterator, Mapping
from functools import cache
from importlib.metadata import version
from importlib.resources import files

from glyphfold.export.page.packing import Json

_STYLES = ("base", "map", "rows", "legend", "tabs", "widths")
_IMPORT = re.compile(r'^import (\{[^}]*\}) from "([^"]+)";\n', re.MULTILINE)
_EXPORT = re.compile(r"^export (?=(?:async )?(?:function|class|const) (\w+))", re.MULTILINE)
_COMMENT = re.compile(r"^ */\*\*(?:(?!\*/).)*\*/\n", re.MULTILINE | re.DOTALL)


@cache
def script(entry: str) -> str:
    """A module of `web/` and all that it imports, each in a scope of its own. Its exports are in `entry`.

    A single file has no addresses to import from. The modules use only named imports, exported
    declarations, and no cycles, so this is all the bundling that they need.
    """
    linked: dict[str, str] = {}

    def link(path: str) -> str:
        if path not in linked:
            source = _COMMENT.sub("", _read(path))

            def resolve(found: re.Match[str]) -> str:
                imported = posixpath.normpath(posixpath.join(posixpath.dirname(path), found[2]))
                return f"const {found[1]} = {link(imported)};\n"

            body = _EXPORT.sub("", _IMPORT.sub(resolve, source))
            exports = ", ".join(_EXPORT.findall(source))
            linked[path] = f'modules["{path}"] = (() => {{\n{body}return {{ {exports} }};\n}})();\n'
        return f'modules["{path}"]'

    name = link(entry)
    return f"const modules = {{}};\n{''.join(linked.values())}const entry = {name};\n"


@cache
def style_sheet() -> str:
    return "".join(_read(f"styles/{name}.css") for name in _STYLES)


def html_file(manifest: Json, arrays: Mapping[str, bytes], still: bytes) -> Iterator[bytes]:
    """The page, in pieces. Its policy lets its own script and styles run, and allows no request."""
    code, styles = script("page.js"), style_sheet() + _read("styles/page.css")
    policy = (
        f"default-src 'none'; script-src {_digest(code)}; style-src {_digest(styles)}; img-src data:; "
        "base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
    )
    title, verdict = html.escape(manifest["title"]), html.escape(manifest["verdict"])
    picture = (
        f'<img src="data:image/webp;base64,{base64.b64encode(still).decode()}" alt="A still of the map">'
    )
    # With "<" escaped, no text of the user's can end the element or open a comment in it.
    spelt = json.dumps(manifest, separators=(",", ":"), allow_nan=False).replace("<", "\\u003c")
    yield f"""<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="generator" content="Glyphfold {version("glyphfold")}">
<title>{title}</title>
<link rel="icon" href="data:,">
<style>{styles}</style>
<main><div class="opening">
<h1>{title}</h1>
<p>{verdict}</p>
<noscript><p>Exploring this map needs JavaScript, so this is a still.</p></noscript>
{picture if still else ""}
</div></main>
<script type="application/json" id="manifest">{spelt}</script>
<script type="module" async>{code}</script>
""".encode(errors="backslashreplace")
    for name, contents in arrays.items():
        yield f'<script type="application/octet-stream" id="{name}">'.encode()
        yield base64.b64encode(contents)
        yield b"</script>\n"
    yield b"</html>\n"


def _read(path: str) -> str:
    return files(__package__).joinpath("web", *path.split("/")).read_text("utf-8")


def _digest(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
