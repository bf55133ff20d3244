/** What a page holds, unpacked as it is asked for. */

/** @import { Layout, Manifest, PackedColumn } from "../types.js" */
/** @import { Source } from "./unpack.js" */
/** @import { Column } from "./columns.js" */
import { readColumn } from "./columns.js";
import { Arrays } from "./unpack.js";

export class Contents {
  /**
   * @param {Manifest} manifest
   * @param {Source} source
   */
  constructor(manifest, source) {
    this.manifest = manifest;
    this.arrays = new Arrays(source);
    this.inverse = modularInverse(manifest.stride, manifest.total);
    /** @type {{layout: Layout, points: Promise<Float32Array>} | null} */
    this.latest = null;
  }

  /** @param {number} index */
  rowOf(index) {
    return (index * this.manifest.stride) % this.manifest.total;
  }

  /**
   * A row's place in the page, or -1 if the page does not hold it.
   * @param {number | null} row
   */
  indexOf(row) {
    const { rows, total } = this.manifest;
    if (row === null || !Number.isInteger(row) || row < 0 || row >= total) return -1;
    const index =
      total < 2 ** 26
        ? (row * this.inverse) % total
        : Number((BigInt(row) * BigInt(this.inverse)) % BigInt(total));
    return index < rows ? index : -1;
  }

  /** @param {string} name */
  layout(name) {
    return this.manifest.layouts.find((layout) => layout.name === name) ?? this.manifest.layouts[0];
  }

  /**
   * x, y and z of each row, in the frame's units.
   * @param {Layout} layout
   */
  points(layout) {
    if (this.latest?.layout !== layout) this.latest = { layout, points: this.readPoints(layout) };
    return this.latest.points;
  }

  /** @param {Layout} layout */
  async readPoints({ positions }) {
    const packed = [positions.strays, positions.strayPoints, ...positions.axes];
    const [strays, strayPoints, ...axes] = await Promise.all(packed.map((one) => this.arrays.numbers(one)));
    const points = new Float32Array(3 * this.manifest.rows);
    axes.forEach((values, axis) => {
      const [low, step] = [positions.low[axis], positions.step[axis]];
      for (let index = 0; index < values.length; index++)
        points[3 * index + axis] = low + step * values[index];
    });
    for (let at = 0; at < strays.length; at++)
      points.set(strayPoints.subarray(3 * at, 3 * at + 3), 3 * strays[at]);
    return points;
  }

  /**
   * @param {PackedColumn["role"]} [role] By default, all.
   * @returns {Promise<Column[]>}
   */
  columns(role) {
    const wanted = this.manifest.columns.filter((column) => !role || column.role === role);
    return Promise.all(wanted.map((column) => readColumn(column, this.arrays)));
  }

  /**
   * The rows nearest to one in the data, nearest first.
   * @param {number} index
   */
  async neighbors(index) {
    const { neighbors, rows } = this.manifest;
    if (!neighbors) return [];
    const all = await this.arrays.numbers(neighbors.indices);
    return [...all.subarray(index * neighbors.count, (index + 1) * neighbors.count)].filter(
      (at) => at < rows,
    );
  }
}

/**
 * By the extended Euclidean algorithm.
 * @param {number} value
 * @param {number} modulus
 */
function modularInverse(value, modulus) {
  let [rest, next, factor, nextFactor] = [value % modulus, modulus, 1, 0];
  while (next) {
    const times = Math.floor(rest / next);
    [rest, next, factor, nextFactor] = [next, rest - times * next, nextFactor, factor - times * nextFactor];
  }
  return (factor + modulus) % modulus;
}
