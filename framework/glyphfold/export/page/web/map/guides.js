/** What tells the eye where it is: a grid with ticks in 2D; three walls, or a tripod, in 3D. */

/** @import { Projection } from "./camera.js" */
/** @import { Picture } from "./glyphs.js" */
/** @import { Theme } from "../types.js" */
import { colorOf } from "../data/style.js";
import { clamp } from "../numbers.js";
import { stroke, widthOf, write } from "./drawing.js";

const TICK_SPACING = 62;
const CURVES = { most: 12, steps: 209, rows: 20_000 };

/**
 * Draw the lines behind the rows with `under`, and the words with `over`.
 * @param {CanvasRenderingContext2D} under
 * @param {CanvasRenderingContext2D} over
 * @param {Projection} projection
 * @param {Theme} theme
 */
export function drawGuides(under, over, projection, theme) {
  const { guides, flat } = projection.frame;
  if (guides === "tripod") drawTripod(over, projection, theme);
  else if (guides === "grid") (flat ? drawGrid : drawWalls)(under, over, projection, theme);
}

/**
 * Round numbers from `low` to `high`, at most `most` steps apart in all.
 * @param {number} low
 * @param {number} high
 * @param {number} most
 */
function roundTicks(low, high, most) {
  const rough = (high - low) / Math.max(most, 2);
  if (!(rough > Math.abs(high) * 1e-14)) return [];
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5, 10].find((factor) => power * factor >= rough) ?? 20);
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, at) => (first + at) * step);
}

/** @type {typeof drawGuides} */
function drawGrid(under, over, { frame, matrix, width, height }, theme) {
  const type = { size: 10.5, color: theme.muted, halo: theme.paper };
  frame.axes.forEach(({ title, centre, unit }, side) => {
    const [slope, origin, length] = [matrix[5 * side] * unit, matrix[4 * side + 3], side ? height : width];
    const ends = [0, length].map((pixel) => (pixel - origin) / slope + centre);
    for (const value of roundTicks(
      Math.min(...ends),
      Math.max(...ends),
      3.2 * Math.sqrt(length / TICK_SPACING),
    )) {
      const at = Math.floor((value - centre) * slope + origin) + 0.5;
      const text = String(Number(value.toPrecision(13))).replace("-", "−");
      stroke(
        under,
        [
          side
            ? [
                [0, at],
                [width, at],
              ]
            : [
                [at, 0],
                [at, height],
              ],
        ],
        theme.grid,
        1,
      );
      if (side && at > 30 && at < height - 24) write(over, text, 6, at, { ...type, align: "left" });
      if (!side && at > 30 && at < width - 20) write(over, text, at, height - 9, type);
    }
    if (side) write(over, title && `↑ ${title}`, 6, 12, { ...type, size: 11.5, align: "left" });
    else write(over, title && `${title} →`, width - 8, height - 25, { ...type, size: 11.5, align: "right" });
  });
}

/** @type {typeof drawGuides} */
function drawWalls(under, over, projection, theme) {
  const { frame, rotation } = projection;
  const { half } = frame;
  frame.axes.forEach(({ title, centre, unit }, ruled) => {
    const values = roundTicks(centre - half[ruled] / unit, centre + half[ruled] / unit, 8 * half[ruled]);
    for (const wall of [0, 1, 2].filter((axis) => axis !== ruled)) {
      const back = rotation[6 + wall] > 0 ? -half[wall] : half[wall];
      const line = (/** @type {number} */ place) =>
        [-1, 1].map((end) =>
          projection.of(
            half.map((side, axis) => (axis === wall ? back : axis === ruled ? place : end * side)),
          ),
        );
      stroke(
        under,
        values.map((value) => line((value - centre) * unit)),
        theme.grid,
        1,
      );
      stroke(under, [line(-half[ruled]), line(half[ruled])], theme.rule, 1);
    }
    const length = Math.hypot(rotation[ruled], rotation[3 + ruled]);
    if (length < 0.2) return;
    const outwards = Math.sign(0.01 * rotation[3 + ruled] + rotation[ruled]) / length;
    const [right, down] = [-rotation[3 + ruled] * outwards, rotation[ruled] * outwards];
    const edge = half.map(
      (side, axis) => side * Math.sign(right * rotation[axis] + down * rotation[3 + axis]),
    );
    const [x, y] = projection.of(edge.with(ruled, 0));
    const [text, type] = [title || `axis ${ruled + 1}`, { size: 11, color: theme.muted, halo: theme.paper }];
    const reach = widthOf(over, text, type) / 2 + 4;
    const across = clamp(x + (reach + 4) * right, reach, projection.width - reach);
    if (projection.holds([x, y])) write(over, text, across, y + 13 * down, type);
  });
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Projection} projection
 * @param {Theme} theme
 */
function drawTripod(pen, { rotation, height }, theme) {
  for (let axis = 0; axis < 3; axis++) {
    const at = (/** @type {number} */ far) => [
      40 + far * rotation[axis],
      height - 40 + far * rotation[3 + axis],
    ];
    stroke(pen, [[at(0), at(22)]], theme.muted, 1);
    write(pen, String(axis + 1), at(30)[0], at(30)[1], { size: 10.5, color: theme.muted, halo: theme.paper });
  }
}

/**
 * Rows on one line hide each other, so a curve above it shows how each colour is spread.
 * @param {CanvasRenderingContext2D} pen
 * @param {Picture} picture
 */
export function drawDensities(pen, { shown: { points, style }, projection }) {
  const key = style.keys.color;
  /** @type {Map<number, Float32Array>} */
  const counts = new Map();
  const rows = Math.min(style.shown.length, CURVES.rows);
  for (let index = 0; index < rows && counts.size <= CURVES.most; index++) {
    if (!style.emphasised[index]) continue;
    const count = counts.get(key.codes[index]) ?? new Float32Array(CURVES.steps);
    count[Math.round(100 * points[3 * index] + CURVES.steps / 2 - 0.5)]++;
    counts.set(key.codes[index], count);
  }
  if (key.scale || counts.size > CURVES.most) return;
  const width = Math.max(2, 22 * rows ** -0.25);
  const bell = Array.from({ length: 81 }, (_, at) => Math.exp(-0.5 * ((at - 40) / width) ** 2));
  const curves = [...counts.values()].map((count) =>
    [...count].map((_, step) =>
      bell.reduce((sum, weight, at) => sum + weight * (count[step + at - 40] ?? 0), 0),
    ),
  );
  const highest = Math.max(...curves.flat());
  [...counts.keys()].forEach((code, at) => {
    const path = curves[at].map((height, step) => {
      const [x, y] = projection.of([(step + 0.5 - CURVES.steps / 2) / 100, 0, 0]);
      return [x, y - 10 - (0.34 * projection.height * height) / highest];
    });
    const pieces = path.slice(1).map((end, step) => [path[step], end]);
    stroke(
      pen,
      pieces.filter((_, step) => curves[at][step] > 0.004 * highest),
      colorOf(key, code),
      1.6,
    );
  });
}
