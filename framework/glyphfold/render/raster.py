"""Drawing a scene into pixels: the rows with OpenGL, and its marks with Pillow."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import product

from PIL import Image

from glyphfold.render.cloud import Cloud
from glyphfold.render.context import opengl
from glyphfold.render.painting import blank_page, paint
from glyphfold.render.shading import shaded
from glyphfold.render.surface import Surface
from glyphfold.runtime.memory import require_memory
from glyphfold.runtime.threads import blocks
from glyphfold.scene.frame import Frame
from glyphfold.scene.model import PanelScene, Scene

_TILE = 4096
_DUST_ROWS = 500_000


class Renderer:
    """Keeps what it has uploaded, so that the next scene of the same layouts is quick."""

    def __init__(self) -> None:
        self._clouds: dict[Frame, Cloud] = {}
        self._page: tuple[object, Image.Image] | None = None

    def cloud(self, panel: PanelScene) -> Cloud:
        """The panel's rows on the GPU."""
        frame = panel.projection.frame
        if frame not in self._clouds:
            self._clouds[frame] = Cloud(frame, panel.early)
        return self._clouds[frame]

    def keep_only(self, frames: Sequence[Frame]) -> None:
        """Give back the memory of the layouts that are no longer shown."""
        self._clouds = {frame: cloud for frame, cloud in self._clouds.items() if frame in frames}

    def image(self, scene: Scene, *, once: bool = False) -> Image.Image:
        """The finished picture. Drawn `once`, each panel gives its memory back before the next is drawn."""
        require_memory(20 * scene.size[0] * scene.size[1], "A picture of this size", "Choose a smaller one.")
        pictures = []
        for panel in scene.panels:
            pictures.append(paint(self.rows(panel), panel.marks))
            if once:
                self.keep_only(())
        return self.compose(scene, pictures)

    def compose(self, scene: Scene, pictures: Sequence[Image.Image]) -> Image.Image:
        """The page with these pictures in its panels."""
        if self._page is None or self._page[0] is not scene.marks or not scene.marks:
            self._page = scene.marks, blank_page(scene)
        page = self._page[1].copy()
        for panel, picture in zip(scene.panels, pictures, strict=True):
            page.paste(picture, panel.corner)
            paint(page, panel.ticks)
        return page

    def rows(self, panel: PanelScene) -> Image.Image:
        """The grid and every row, smooth and shaded. A very large panel is drawn in tiles."""
        samples = samples_of(panel)
        picture, relief = Image.new("RGB", panel.size), Image.new("L", panel.size)
        for across, down in product(*(blocks(side, _TILE // samples) for side in panel.size)):
            with opengl():
                surface = Surface((across.stop - across.start, down.stop - down.start), samples)
                surface.corner = across.start, down.start
                with surface.drawing():
                    clear_to_grid(surface, panel)
                    self.cloud(panel).draw(surface, panel, 0, panel.total)
                for whole, tile in zip((picture, relief), surface.read(), strict=True):
                    whole.paste(tile, surface.corner)
                del surface  # its memory is given back as the context is let go
        return shaded(picture, relief, panel)


def samples_of(panel: PanelScene) -> int:
    """Samples to a pixel's side in a finished picture."""
    if panel.sizes.dots and panel.total >= _DUST_ROWS and panel.sizes.widest < 2.5 and panel.scale < 1.2:
        return 1  # dots of a pixel or two have no edges to smooth
    small = panel.size[0] * panel.size[1] <= 1_000_000 and panel.scale < 1.4
    return 3 if small and panel.total <= 5000 else 2


def clear_to_grid(surface: Surface, panel: PanelScene) -> None:
    theme, (faint, strong) = panel.style.theme, panel.grid
    surface.clear(theme.paper)
    surface.rule(strong, theme.rule, panel.scale)
    surface.rule(faint, theme.grid, panel.scale)
