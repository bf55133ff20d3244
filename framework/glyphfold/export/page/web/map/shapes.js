/** The glyphs' outlines: as distance fields for the shaders, and drawn on a canvas. */

/** @import { Glyphs, Theme } from "../types.js" */

export const FIELD_SIDE = 64;

/**
 * The shapes side by side. Each texel holds 0.25 plus its distance inside the outline.
 * @param {number[][][]} shapes
 */
export function distanceFields(shapes) {
  const width = FIELD_SIDE * shapes.length;
  const texels = new Uint8ClampedArray(width * FIELD_SIDE);
  for (let at = 0; at < texels.length; at++) {
    const x = (((at % FIELD_SIDE) + 0.5) * 2) / FIELD_SIDE - 1;
    const y = 1 - ((Math.floor(at / width) + 0.5) * 2) / FIELD_SIDE;
    texels[at] = 255 * (0.25 + depthInside(shapes[Math.floor((at % width) / FIELD_SIDE)], x, y));
  }
  return new Uint8Array(texels.buffer);
}

/**
 * @param {number[][]} outline
 * @param {number} x
 * @param {number} y
 */
function depthInside(outline, x, y) {
  let least = Infinity;
  let sign = -1;
  for (let at = 0; at < outline.length; at++) {
    const from = outline[at];
    const to = outline[(at + 1) % outline.length];
    const across = to[0] - from[0];
    const up = to[1] - from[1];
    const share = ((x - from[0]) * across + (y - from[1]) * up) / (across * across + up * up);
    const along = Math.min(Math.max(share, 0), 1);
    least = Math.min(least, (x - from[0] - along * across) ** 2 + (y - from[1] - along * up) ** 2);
    if (from[1] > y !== to[1] > y && x < from[0] + ((y - from[1]) * across) / up) sign = -sign;
  }
  return sign * Math.sqrt(least);
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {number[][]} outline
 * @param {number[]} middle
 * @param {number} radius
 * @param {string} color
 */
export function fillOutline(pen, outline, [x, y], radius, color) {
  pen.beginPath();
  for (const [across, up] of outline) pen.lineTo(x + across * radius, y - up * radius);
  pen.fillStyle = color;
  pen.fill();
}

/**
 * A class centre: a four-pointed star, which no class has.
 * @param {CanvasRenderingContext2D} pen
 * @param {Glyphs} glyphs
 * @param {number[]} middle
 * @param {number} radius
 * @param {string} color
 * @param {Theme} theme
 */
export function drawCentre(pen, glyphs, middle, radius, color, theme) {
  fillOutline(pen, glyphs.compass, middle, 1.35 * radius, theme.paper);
  fillOutline(pen, glyphs.compass, middle, radius, theme.ink);
  fillOutline(pen, glyphs.shapes[0], middle, 0.3 * radius, color);
}
