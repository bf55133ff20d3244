/** Which rows lie under the pointer, or inside a lasso. A pass over a million rows takes milliseconds. */

/** @import { Projection } from "../map/camera.js" */

const REACH = 9;
const CELLS = 1024;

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
    if (Math.abs(across) > limit || !shown[index]) continue;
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
  const [across, down] = [0, 1].map((axis) => {
    const values = loop.filter((_, at) => at % 2 === axis);
    const low = Math.min(...values);
    const scale = (CELLS - 2) / (Math.max(...values) - low || 1);
    return { scale, shift: 1 - low * scale };
  });
  const grid = filledLoop(
    loop.map((value, at) => value * (at % 2 ? down : across).scale + (at % 2 ? down : across).shift),
  );
  const [xx, xy, xz] = rotation.slice(0, 3).map((value) => value * across.scale);
  const [yx, yy, yz] = rotation.slice(3, 6).map((value) => value * down.scale);
  return lookedUp(grid, Float64Array.of(xx, xy, xz, across.shift, yx, yy, yz, down.shift), points, shown);
}

/**
 * The cell of the grid under each shown row.
 * @param {Uint8Array} grid
 * @param {Float64Array} matrix From a point to the grid.
 * @param {Float32Array} points
 * @param {Uint8Array} shown
 */
function lookedUp(grid, matrix, points, shown) {
  const inside = new Uint8Array(shown.length);
  // No branch depends on a row: they come in no spatial order, so the processor would guess it wrong.
  for (let index = 0, at = 0; index < shown.length; index++, at += 3) {
    const x = matrix[0] * points[at] + matrix[1] * points[at + 1] + matrix[2] * points[at + 2] + matrix[3];
    const y = matrix[4] * points[at] + matrix[5] * points[at + 1] + matrix[6] * points[at + 2] + matrix[7];
    const within = +(x >= 0) & +(x < CELLS) & +(y >= 0) & +(y < CELLS);
    inside[index] = grid[((y | 0) * CELLS + (x | 0)) & -within] & shown[index];
  }
  return inside;
}

/**
 * A square grid with 1 in each cell whose middle is inside the loop.
 * @param {number[]} loop In cells.
 */
function filledLoop(loop) {
  /** @type {number[][]} */
  const crossings = Array.from({ length: CELLS }, () => []);
  for (let at = 0; at < loop.length; at += 2) {
    const [x, y, toX, toY] = [0, 1, 2, 3].map((step) => loop[(at + step) % loop.length]);
    for (let line = Math.round(Math.min(y, toY)); line < Math.round(Math.max(y, toY)); line++) {
      crossings[line].push(Math.round(x + ((line + 0.5 - y) * (toX - x)) / (toY - y)));
    }
  }
  const grid = new Uint8Array(CELLS * CELLS);
  crossings.forEach((ends, line) => {
    ends.sort((one, other) => one - other);
    for (let at = 0; at < ends.length; at += 2)
      grid.fill(1, line * CELLS + ends[at], line * CELLS + ends[at + 1]);
  });
  return grid;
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
