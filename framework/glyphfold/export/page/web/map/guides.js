/** What tells the eye where it is: a grid with ticks in 2D; three walls, or a tripod, in 3D. */

/** @import { Projection } from "./camera.js" */
/** @import { Theme } from "../types.js" */
import { stroke, write } from "./drawing.js";

const TICK_SPACING = 62;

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
    const align = Math.abs(right) < 0.3 ? "center" : right < 0 ? "right" : "left";
    const type = { size: 11, color: theme.muted, halo: theme.paper };
    write(over, title || `axis ${ruled + 1}`, x + 8 * right, y + 13 * down, { ...type, align });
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
