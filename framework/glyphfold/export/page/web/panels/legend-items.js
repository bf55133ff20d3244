/** What the legend says, for both the page and a saved picture. */

import { colorOf } from "../data/style.js";
/** @import { Contents } from "../data/contents.js" */
/** @import { Shown } from "../state.js" */
/** @import { ReadKey } from "../data/style.js" */
/** @import { Glyphs } from "../types.js" */
import { cleared, element } from "../dom.js";
import { stroke } from "../map/drawing.js";
import { drawCentre, fillOutline } from "../map/shapes.js";
import { grouped } from "../numbers.js";

/** @typedef {(pen: CanvasRenderingContext2D, middle: number[]) => void} Mark Draws within 18 pixels. */
/** @typedef {{text: string, mark: Mark, count?: string, token?: string | null, shown?: boolean}} Item */

/**
 * @typedef {object} Section
 * @property {string} title
 * @property {Item[]} items
 * @property {{colors: string[], ticks: string[]}} [bar] From the least value to the greatest.
 */

/**
 * @param {Contents} contents
 * @param {Shown} shown
 * @returns {Section[]}
 */
export function legendSections({ manifest: { glyphs, confusion } }, shown) {
  const { theme, layout, style, view } = shown;
  const { color, shape, size } = style.keys;
  /** @type {(...layers: [number, string][]) => Mark} */
  const discs =
    (...layers) =>
    (pen, middle) => {
      for (const [width, fill] of layers) fillOutline(pen, glyphs.shapes[0], middle, width / 1.5, fill);
    };
  const sections = [color, shape].flatMap((key) => (key?.key.title ? [keySection(glyphs, shown, key)] : []));
  if (size) {
    const values = size.scale ?? size.key.entries.filter(({ code }) => code).map(({ name }) => name);
    const ends = [values[0], values[values.length - 1]];
    const items = ends.map((text, at) => ({ text, mark: discs([8.5 * glyphs.sizes[at], theme.muted]) }));
    sections.push({ title: size.key.title, items });
  }
  /** @type {Item[]} */
  const marks = [];
  if (style.ringed && confusion) {
    const mark = discs([16, theme.ink], [11.5, theme.paper], [8, theme.rule]);
    marks.push({ text: "wrong prediction", mark, count: grouped(confusion.errors) });
    if (color.key.isLabel) marks.push({ text: "ring: predicted class", mark: discs() });
  }
  if (style.shell) marks.push({ text: "shell row", mark: discs([12, theme.ink], [8, theme.rule]) });
  if (layout.centres.length) {
    marks.push({
      text: "class centre",
      mark: (pen, at) => drawCentre(pen, glyphs, at, 7, theme.rule, theme),
    });
  }
  /** @type {(dashes: number[], color?: string) => Mark} */
  const line =
    (dashes, color = theme.muted) =>
    (pen, [x, y]) => {
      pen.setLineDash(dashes);
      stroke(
        pen,
        [
          [
            [x - 7, y],
            [x + 7, y],
          ],
        ],
        color,
        1.5,
      );
      pen.setLineDash([]);
    };
  if (layout.links) marks.push({ text: "related rows", mark: line([]) });
  if (layout.outlines.length && view.names === "regions")
    marks.push({ text: "edge of an island", mark: line([], theme.rule) });
  if (layout.bridges.length && view.names === "regions")
    marks.push({ text: "no gap in the data", mark: line([1, 4]) });
  return marks.length ? [...sections, { title: "", items: marks }] : sections;
}

/**
 * @param {Glyphs} glyphs
 * @param {Shown} shown
 * @param {ReadKey} read
 * @returns {Section}
 */
function keySection(glyphs, { style, theme }, read) {
  const [{ title, entries }, { scale }] = [read.key, read];
  const items = entries.map(({ code, name, token, count }) => {
    const shown = Boolean(read.shown[code] && read.emphasised[code]);
    const fill = read === style.keys.color ? colorOf(read, code) : theme.muted;
    const mark = glyphMark(
      glyphs,
      read.shapes[code],
      shown ? fill : theme.paper,
      shown ? undefined : theme.rule,
    );
    return { text: name, count: grouped(count), token, shown, mark };
  });
  if (!scale) return { title, items };
  const colors = Array.from({ length: 16 }, (_, at) =>
    colorOf(read, 1 + Math.round((at * (scale.length - 1)) / 15)),
  );
  const ticks = [0, 0.5, 1].map((share) => scale[Math.round(share * (scale.length - 1))]);
  return { title, items, bar: { colors, ticks } };
}

/**
 * @param {Glyphs} glyphs
 * @param {number} shape
 * @param {string} fill
 * @param {string} [rim]
 * @returns {Mark}
 */
function glyphMark(glyphs, shape, fill, rim) {
  return (pen, middle) => {
    const outline = glyphs.shapes[shape];
    for (const color of rim ? [rim] : [fill, `rgb(0 0 0 / ${1 - glyphs.rimShade})`])
      fillOutline(pen, outline, middle, 7.4, color);
    fillOutline(pen, outline, middle, 6.2, fill);
  };
}

/** @param {Mark} mark */
export function swatch(mark) {
  const canvas = element("canvas", { class: "swatch", "aria-hidden": true });
  mark(cleared(canvas, 18, 18, 2), [9, 9]);
  return canvas;
}

/**
 * A row's own glyph.
 * @param {Contents} contents
 * @param {Shown} shown
 * @param {number} index
 */
export function classSwatch({ manifest }, { style }, index) {
  const { color, shape = color } = style.keys;
  return swatch(
    glyphMark(manifest.glyphs, shape.shapes[shape.codes[index]], colorOf(color, color.codes[index])),
  );
}
