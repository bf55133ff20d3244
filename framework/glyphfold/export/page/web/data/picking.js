/** Which rows lie under the pointer, or inside a lasso. A pass over a million rows takes milliseconds. */

/** @import { Projection } from "../map/camera.js" */

const REACH = 9;
const BANDS = 256;

/**
 * The shown row that is drawn at a pixel; else the nearest within reach; else -1.
 * @param {Projection} projection
 * @param {Float32Array} points
 * @param {Uint8Array} shown
 * @param {number} x
 * @param {number} y
 * @param {number} radius Of a glyph.
 * @param {number} [reach]
 */
export function indexAt(projection, points, shown, x, y, radius, reach = REACH) {
  const [xx, xy, xz, x0, yx, yy, yz, y0, zx, zy, zz] = projection.matrix;
  const limit = radius + reach;
  let [nearest, least, top, highest] = [-1, limit * limit, -1, -Infinity];
  for (let index = 0, at = 0; index < shown.length; index++, at += 3) {
    const across = xx * points[at] + xy * points[at + 1] + xz * points[at + 2] + x0 - x;
    if (across > limit || across < -limit || !shown[index]) continue;
    const down = yx * points[at] + yy * points[at + 1] + yz * points[at + 2] + y0 - y;
    const square = across * across + down * down;
    if (square < least) [nearest, least] = [index, square];
    if (square > radius * radius) continue;
    const height = zx * points[at] + zy * points[at + 1] + zz * points[at + 2];
    if (height > highest) [top, highest] = [index, height];
  }
  return top >= 0 ? top : nearest;
}

/**
 * 1 for each shown row inside a loop, by the even-odd rule.
 * @param {number[]} rotation The camera's.
 * @param {Float32Array} points
 * @param {Uint8Array} shown
 * @param {number[]} loop x, y, x, y and so on, in the frame's units as the camera sees them.
 */
export function insideLoop(rotation, points, shown, loop) {
  const [xx, xy, xz, yx, yy, yz] = rotation;
  const heights = loop.filter((_, at) => at % 2);
  const [top, bottom] = [Math.min(...heights), Math.max(...heights)];
  const bandOf = (/** @type {number} */ y) => Math.floor(((y - top) / (bottom - top || 1)) * (BANDS - 1));
  /** @type {number[][]} The edges that cross each horizontal band, so that a row is tested against few. */
  const bands = Array.from({ length: BANDS }, () => []);
  for (let at = 0; at < loop.length; at += 2) {
    const [x, y, toX, toY] = [0, 1, 2, 3].map((step) => loop[(at + step) % loop.length]);
    for (let band = bandOf(Math.min(y, toY)); y !== toY && band <= bandOf(Math.max(y, toY)); band++) {
      bands[band].push(x, y, toY, (toX - x) / (toY - y));
    }
  }
  const inside = new Uint8Array(shown.length);
  for (let index = 0, at = 0; index < shown.length; index++, at += 3) {
    const y = yx * points[at] + yy * points[at + 1] + yz * points[at + 2];
    if (!(y >= top && y <= bottom && shown[index])) continue;
    const x = xx * points[at] + xy * points[at + 1] + xz * points[at + 2];
    const edges = bands[bandOf(y)];
    for (let edge = 0; edge < edges.length; edge += 4) {
      const crosses = edges[edge + 1] > y !== edges[edge + 2] > y;
      if (crosses && x < edges[edge] + (y - edges[edge + 1]) * edges[edge + 3]) inside[index] ^= 1;
    }
  }
  return inside;
}

/**
 * The rows nearest to one in the layout, nearest first.
 * @param {Float32Array} points
 * @param {number} index
 * @param {number} count
 */
export function nearestInLayout(points, index, count) {
  const [x, y, z] = points.subarray(3 * index, 3 * index + 3);
  /** @type {[number, number][]} */
  const found = [];
  for (let other = 0, worst = Infinity; other < points.length / 3; other++) {
    const square =
      (points[3 * other] - x) ** 2 + (points[3 * other + 1] - y) ** 2 + (points[3 * other + 2] - z) ** 2;
    if (square >= worst || other === index) continue;
    found.push([square, other]);
    found.sort((one, two) => one[0] - two[0]).splice(count);
    if (found.length === count) worst = found[count - 1]?.[0] ?? 0;
  }
  return found.map(([, other]) => other);
}
