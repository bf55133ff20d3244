/** The names of categories and regions on the map. It follows `scene/labels.py`. */

/** @import { ReadKey } from "../data/style.js" */
/** @import { Place, Selection } from "../types.js" */
/** @import { FreeSpace } from "./drawing.js" */
/** @import { Picture } from "./glyphs.js" */
import { clamp } from "../numbers.js";
import { stroke, widthOf, wrapped, write } from "./drawing.js";

/** @typedef {{place: Place, key?: ReadKey, selection?: Selection}} Named `key` has the place's code. */

const TYPE_SIZES = [11, 15];
const LEADING = 1.14;
/** Where a name is tried, in turn, in steps that just clear its anchor. */
const SHIFTS = [0.5, 1, 1.7, 2.5].flatMap((reach) =>
  [0, 4, 2, 6, 1, 7, 3, 5].map((turn) =>
    [Math.sin, Math.cos].map((part) => -reach * part((turn * Math.PI) / 4)),
  ),
);

/**
 * The names that the view asks for.
 * @param {Picture} picture
 * @param {number} zoomPerLevel
 * @returns {Named[]}
 */
export function namesFor(picture, zoomPerLevel) {
  const { layout, style, view } = picture.shown;
  const { color } = style.keys;
  const byRegion =
    view.names === "colours" && color.key.codes.id === layout.regions[0]?.codes.id && !color.key.isLabel;
  if (view.names === "regions" || byRegion) return regionNames(picture, zoomPerLevel);
  if (view.names !== "colours" && view.names !== "classes") return [];
  const key = view.names === "colours" && color.key.title ? color : style.classes;
  return key
    ? (layout.places[key.key.codes.id] ?? []).map((place) => ({
        place: { ...place, name: nameOf(key, place) },
        key,
      }))
    : [];
}

/**
 * Two keys may have the same codes, and so the same places, under other names.
 * @param {ReadKey} key
 * @param {Place} place
 */
function nameOf({ key }, place) {
  return key.entries.find(({ code }) => code === place.code)?.name ?? "";
}

/**
 * The regions of the level that suits the zoom.
 * @param {Picture} picture
 * @param {number} zoomPerLevel
 * @returns {Named[]}
 */
function regionNames({ shown: { layout, style }, projection }, zoomPerLevel) {
  if (!layout.regions.length) return [];
  const steps = Math.floor(Math.log(projection.camera.zoom) / Math.log(zoomPerLevel));
  const level = clamp(steps, 0, layout.regions.length - 1);
  const { regions, codes } = layout.regions[level];
  const key = style.keys.color.key.codes.id === codes.id ? style.keys.color : undefined;
  return regions
    .filter(({ named }) => named)
    .map((place) => ({
      place,
      key,
      selection: { kind: "region", layout: layout.name, level, region: place.code - 1 },
    }));
}

/**
 * Write as many as fit, earlier ones first. Returns those written, with the middle and size of each.
 * @param {CanvasRenderingContext2D} pen
 * @param {Picture} picture
 * @param {FreeSpace} space
 * @param {Named[]} names
 */
export function writePlaces(pen, picture, space, names) {
  const { shown, projection } = picture;
  const inView = names.filter(({ place: { at, code }, key }) => {
    return projection.holds(projection.of(at)) && (!key || (key.shown[code] && key.emphasised[code]));
  });
  const most = Math.max(...inView.map(({ place }) => place.rows));
  const largest = clamp(Math.min(projection.width, projection.height) / 36, 12, TYPE_SIZES[1]);
  return inView.flatMap(({ place, key, selection }) => {
    const share = clamp((Math.sqrt(place.rows / most) - 0.2) / 0.8, 0, 1);
    const size = Math.round(2 * (TYPE_SIZES[0] + share * (largest - TYPE_SIZES[0]))) / 2;
    const entry =
      key === shown.style.keys.color ? key.key.entries.find(({ code }) => code === place.code) : null;
    const box = writePlace(pen, picture, space, place, size, entry?.ink?.[shown.mode] ?? shown.theme.ink);
    return box ? [{ box, selection }] : [];
  });
}

/**
 * At the place; or beside it, if it would hide most of a small one.
 * @param {CanvasRenderingContext2D} pen
 * @param {Picture} picture
 * @param {FreeSpace} space
 * @param {Place} place
 * @param {number} size
 * @param {string} color
 */
function writePlace(pen, { shown, projection }, space, place, size, color) {
  const type = { size, color, weight: 650, halo: shown.theme.paper };
  const lines = wrapped(pen, place.name, 9.5 * size, type, 3);
  const box = [Math.max(0, ...lines.map((line) => widthOf(pen, line, type))), LEADING * size * lines.length];
  const [point, radius] = [projection.of(place.at), place.radius * projection.pixels];
  const hides = Math.min(box[0], 3 * radius) * Math.min(box[1], 3 * radius) >= 0.55 * (3 * radius) ** 2;
  const step = box.map((side) => side / 2 + (hides ? 1.7 * radius + 5 : 0.5 * LEADING * size));
  for (const shift of hides ? SHIFTS.slice(8) : [[0, 0], ...SHIFTS]) {
    const middle = [projection.width, projection.height].map((side, axis) =>
      clamp(point[axis] + shift[axis] * step[axis], box[axis] / 2 + 6, side - box[axis] / 2 - 8),
    );
    if (!space.claim(middle, box[0] + 5, box[1] + 1)) continue;
    const end = middle.map((at, axis) => clamp(point[axis], at - box[axis] / 2, at + box[axis] / 2));
    if (Math.hypot(end[0] - point[0], end[1] - point[1]) > Math.max(1.8 * radius, 9)) {
      stroke(pen, [[point, end]], color, 0.9);
    }
    for (const [at, line] of lines.entries()) {
      write(pen, line, middle[0], middle[1] + LEADING * size * (at - (lines.length - 1) / 2), type);
    }
    return [...middle, ...box];
  }
  return null;
}
