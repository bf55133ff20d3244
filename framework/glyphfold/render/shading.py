"""Shading in screen space, whose cost does not grow with the rows. Without it a crowd is flat paint."""

from __future__ import annotations

import numpy as np
from PIL import Image, ImageChops, ImageFilter

from glyphfold.dataset import Array
from glyphfold.scene.model import PanelScene

_LIGHT = (-0.55, -0.85)
"""From the upper left."""


def shaded(picture: Image.Image, relief: Image.Image, panel: PanelScene) -> Image.Image:
    """Shade a picture by its relief: nearness in 3D, the logarithm of density in 2D, 0 for none.

    In 3D a row is darker for lying deeper than those around it (Luft, Colditz and Deussen's
    unsharp masking of the depth buffer), and the surface that they form is lit from one side.
    """
    if not (strength := panel.shading):
        return picture
    flat, dark = panel.projection.frame.flat, panel.style.choices.dark
    reach = 6 * panel.scale + panel.sizes.widths[0]
    covered = relief.point(lambda level: 255 * (level > 0))
    step = max(1, round(reach / 2))
    cover, level = (_blurred(layer, step, reach) for layer in (covered, relief))
    level /= np.maximum(cover, 0.02)

    def enlarged(values: Array) -> Image.Image:
        small = Image.fromarray((np.clip(values, 0, 1) * 255).astype(np.uint8))
        box = (0, 0, picture.width / step, picture.height / step)
        return small.resize(picture.size, Image.Resampling.BILINEAR, box)

    if flat:
        shade = enlarged(strength * np.clip(1.7 * (level - 0.13), 0, 0.5))
    else:
        down, across = np.gradient(np.pad(level, 1, mode="edge"), step / min(picture.size))
        turned_away = (across * _LIGHT[0] + down * _LIGHT[1]) / np.sqrt(1 + across**2 + down**2)
        sunk = ImageChops.subtract(enlarged(level), relief)
        shade = sunk.point(lambda depth: round(strength * 95 * (1 - np.exp(-depth / 22))))
        shade = ImageChops.add(shade, enlarged(strength * 0.26 * cover**2 * (turned_away[1:-1, 1:-1] + 0.3)))
    if (most := 255 * panel.style.darkest) < 255:  # or one class's colour would turn into another's
        shade = shade.point(lambda amount: int(most * np.tanh(amount / max(most, 60))))
    picture.paste("white" if flat and dark else "black", mask=ImageChops.darker(shade, covered))
    return picture


def _blurred(layer: Image.Image, step: int, reach: float) -> Array:
    return np.asarray(layer.reduce(step).filter(ImageFilter.GaussianBlur(reach / step)), np.float32) / 255
