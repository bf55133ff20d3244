/** What follows the pointer: the ring round a row, the lines to its neighbours, and the lasso. */

/** @import { Picture } from "./glyphs.js" */
import { stroke } from "./drawing.js";

/**
 * @typedef {object} Neighborhood
 * @property {number} index
 * @property {number[]} near Its nearest rows in the data.
 * @property {number[]} onlyHere Its nearest rows in the layout that are not among those.
 */

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Picture} picture
 * @param {number[][][]} paths
 * @param {string} color
 * @param {number} width
 */
function haloed(pen, { shown }, paths, color, width) {
  stroke(pen, paths, shown.theme.paper, width + 2);
  stroke(pen, paths, color, width);
}

/**
 * @param {number[]} middle
 * @param {number} radius
 */
function circle([x, y], radius) {
  return Array.from({ length: 33 }, (_, at) => [
    x + radius * Math.cos((at * Math.PI) / 16),
    y + radius * Math.sin((at * Math.PI) / 16),
  ]);
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Picture} picture
 * @param {number} index
 * @param {boolean} pictured The row is drawn as its picture.
 */
export function ringRow(pen, picture, index, pictured) {
  const { shown, projection, sizes } = picture;
  const radius = (pictured ? 0.72 * sizes.picture : 0.6 * sizes.widths[0]) + 4;
  const ring = circle(projection.ofIndex(shown.points, index), radius);
  if (pictured) {
    pen.beginPath();
    for (const [x, y] of ring) pen.lineTo(x, y);
    pen.save();
    pen.clip();
    pen.clearRect(0, 0, projection.width, projection.height); // no line may cross its picture
    pen.restore();
  }
  haloed(pen, picture, [ring], shown.theme.ink, 2);
}

/**
 * Lines to the true neighbours, and a cross on each false one.
 * @param {CanvasRenderingContext2D} pen
 * @param {Picture} picture
 * @param {Neighborhood} neighborhood
 */
export function markNeighbors(pen, picture, { index, near, onlyHere }) {
  const { points, theme } = picture.shown;
  const pixel = (/** @type {number} */ other) => picture.projection.ofIndex(points, other);
  const lines = near.flatMap((other) => [[pixel(index), pixel(other)], circle(pixel(other), 1.5)]);
  const crosses = onlyHere.map(pixel).flatMap(([x, y]) =>
    [-3.5, 3.5].map((up) => [
      [x - 3.5, y - up],
      [x + 3.5, y + up],
    ]),
  );
  haloed(pen, picture, lines, theme.ink, 1.3);
  haloed(pen, picture, crosses, theme.warning, 2);
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Picture} picture
 * @param {number[][]} loop
 */
export function drawLoop(pen, picture, loop) {
  haloed(pen, picture, [[...loop, loop[0]]], picture.shown.theme.ink, 1.4);
  pen.fillStyle = `${picture.shown.theme.ink}14`;
  pen.fill("evenodd");
}

/**
 * The links between related rows, behind the glyphs.
 * @param {CanvasRenderingContext2D} pen
 * @param {Picture} picture
 * @param {ArrayLike<number>} ends Pairs of indices.
 * @param {number} most
 */
export function drawLinks(pen, { shown, projection }, ends, most) {
  const lines = [];
  for (let at = 0; at < Math.min(ends.length, 2 * most); at += 2) {
    const pair = [ends[at], ends[at + 1]];
    if (pair.every((index) => shown.style.shown[index]))
      lines.push(pair.map((index) => projection.ofIndex(shown.points, index)));
  }
  stroke(pen, lines, shown.theme.muted, 0.8);
}
