/** From a frame's units to the map's pixels, without perspective. It follows the scene's `Projection`. */

/** @import { Camera, Layout, Sizes } from "../types.js" */
import { clamp } from "../numbers.js";

const DEGREES_PER_PIXEL = 0.35;
const SIZES = 8;
const ZOOMS = [0.05, 1e4];

/**
 * Three rows of three, which point right, down and towards the viewer.
 * @param {number} azimuth
 * @param {number} elevation
 */
export function rotationOf(azimuth, elevation) {
  const [turn, tilt] = [azimuth, elevation].map((degrees) => (degrees * Math.PI) / 180);
  const [sinTurn, cosTurn, sinTilt, cosTilt] = [
    Math.sin(turn),
    Math.cos(turn),
    Math.sin(tilt),
    Math.cos(tilt),
  ];
  const right = [cosTurn, 0, -sinTurn];
  const down = [sinTurn * sinTilt, -cosTilt, cosTurn * sinTilt];
  const near = [sinTurn * cosTilt, sinTilt, cosTurn * cosTilt];
  return [...right, ...down, ...near];
}

/**
 * @param {number[]} matrix
 * @param {number} start Of one of its rows.
 * @param {ArrayLike<number>} point
 */
function along(matrix, start, point) {
  return matrix[start] * point[0] + matrix[start + 1] * point[1] + matrix[start + 2] * point[2];
}

export class Projection {
  /**
   * @param {Layout} layout
   * @param {Camera | null} camera
   * @param {number} width
   * @param {number} height
   */
  constructor(layout, camera, width, height) {
    this.layout = layout;
    this.frame = layout.frame;
    this.camera = camera ?? layout.frame.home;
    this.width = width;
    this.height = height;
    const rotation = rotationOf(this.camera.azimuth, this.camera.elevation);
    this.rotation = rotation;
    /** Pixels to the frame's unit. */
    this.pixels = this.fit(rotation) * this.camera.zoom;
    const depth = Math.hypot(...this.frame.half.map((half, axis) => half * rotation[6 + axis])) || 1;
    const scaled = rotation.map((value, at) => value * (at < 6 ? this.pixels : 1 / depth));
    /** Three rows of four, which give x and y in pixels, and a nearness of about ±1. */
    this.matrix = [width / 2, height / 2, 0].flatMap((middle, row) => [
      ...scaled.slice(3 * row, 3 * row + 3),
      row < 2 ? middle - along(scaled, 3 * row, this.camera.target) : 0,
    ]);
  }

  /**
   * Pixels to the frame's unit at which the layout fills the map from this direction.
   * @param {number[]} rotation
   */
  fit(rotation) {
    const fits = [this.width, this.height].map((side, row) => {
      const extent = Math.max(
        0.05,
        ...this.frame.outermost.map((at) => Math.abs(along(rotation, 3 * row, at))),
      );
      return Math.max(0.49 * side - (this.frame.guides === "grid" ? 36 : 20), side / 4) / extent;
    });
    return Math.min(...fits);
  }

  /**
   * x, y and nearness.
   * @param {ArrayLike<number>} point
   */
  of(point) {
    return [0, 4, 8].map((start) => along(this.matrix, start, point) + this.matrix[start + 3]);
  }

  /**
   * @param {Float32Array} points
   * @param {number} index
   */
  ofIndex(points, index) {
    return this.of(points.subarray(3 * index, 3 * index + 3));
  }

  /**
   * Some of the rows on the map, earlier ones first.
   * @param {Float32Array} points
   * @param {Uint8Array} wanted
   * @param {number} most
   */
  inView(points, wanted, most) {
    const [xx, xy, xz, x0, yx, yy, yz, y0] = this.matrix;
    const found = [];
    for (let index = 0, at = 0; index < wanted.length && found.length < most; index++, at += 3) {
      const x = xx * points[at] + xy * points[at + 1] + xz * points[at + 2] + x0;
      const y = yx * points[at] + yy * points[at + 1] + yz * points[at + 2] + y0;
      if (x >= 0 && x <= this.width && y >= 0 && y <= this.height && wanted[index]) found.push(index);
    }
    return found;
  }

  /** @param {number[]} pixel */
  holds([x, y]) {
    return x >= 0 && x <= this.width && y >= 0 && y <= this.height;
  }

  /**
   * A pixel in the frame's units, as the camera sees them.
   * @param {number[]} pixel
   */
  seenAt([x, y]) {
    return [(x - this.matrix[3]) / this.pixels, (y - this.matrix[7]) / this.pixels];
  }

  /**
   * How large glyphs are at this magnification.
   * @param {ArrayLike<number>} table One of the layout's sizing.
   * @returns {Sizes}
   */
  sizes(table) {
    const { least, growth } = this.layout.sizing;
    const last = table.length / SIZES - 1;
    const place = clamp(Math.log(this.pixels / least) / Math.log(growth), 0, last);
    const below = Math.min(Math.floor(place), last - 1);
    const values = Array.from({ length: SIZES }, (_, at) => {
      const [low, high] = [table[SIZES * below + at], table[SIZES * (below + 1) + at]];
      return low + (high - low) * (place - below);
    });
    return { widths: values.slice(0, 3), rims: values.slice(3, 6), picture: values[6], crowding: values[7] };
  }

  /**
   * The camera after a drag turns the layout, which stays as large as it is.
   * @param {number} right
   * @param {number} down
   */
  turned(right, down) {
    const azimuth = (this.camera.azimuth - DEGREES_PER_PIXEL * right) % 360;
    const elevation = clamp(this.camera.elevation + DEGREES_PER_PIXEL * down, -90, 90);
    return {
      ...this.camera,
      azimuth,
      elevation,
      zoom: this.pixels / this.fit(rotationOf(azimuth, elevation)),
    };
  }

  /**
   * The camera after the picture is dragged.
   * @param {number} right
   * @param {number} down
   */
  panned(right, down) {
    const moved = (/** @type {number} */ axis) =>
      right * this.rotation[axis] + down * this.rotation[3 + axis];
    return { ...this.camera, target: this.camera.target.map((at, axis) => at - moved(axis) / this.pixels) };
  }

  /**
   * The camera after zooming about a pixel.
   * @param {number} factor
   * @param {number[]} [pixel]
   */
  zoomed(factor, [x, y] = [this.width / 2, this.height / 2]) {
    const zoom = clamp(this.camera.zoom * factor, ZOOMS[0], ZOOMS[1]);
    const drift = 1 - this.camera.zoom / zoom;
    return { ...this.panned((this.width / 2 - x) * drift, (this.height / 2 - y) * drift), zoom };
  }
}
