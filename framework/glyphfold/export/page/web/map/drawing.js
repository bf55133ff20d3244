/** Lines and words on a canvas. */

/**
 * @typedef {object} Type
 * @property {number} size
 * @property {string} color
 * @property {string} [halo]
 * @property {number} [weight]
 * @property {CanvasTextAlign} [align] By default, the middle.
 */

const FAMILY = 'system-ui, -apple-system, "Segoe UI", Roboto, sans-serif';

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {number[][][]} paths
 * @param {string} color
 * @param {number} width
 */
export function stroke(pen, paths, color, width) {
  pen.beginPath();
  for (const path of paths) {
    pen.moveTo(path[0][0], path[0][1]);
    for (const [x, y] of path.slice(1)) pen.lineTo(x, y);
  }
  Object.assign(pen, { strokeStyle: color, lineWidth: width, lineJoin: "round", lineCap: "round" });
  pen.stroke();
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {string} text
 * @param {Type} type
 */
export function widthOf(pen, text, { size, weight = 400 }) {
  pen.font = `${weight} ${size}px ${FAMILY}`;
  return pen.measureText(text).width;
}

/**
 * The text, cut short with an ellipsis if it is wider than `space`.
 * @param {CanvasRenderingContext2D} pen
 * @param {string} text
 * @param {number} space
 * @param {Type} type
 */
export function fitted(pen, text, space, type) {
  const letters = [...text.slice(0, 400)];
  let short = letters.join("");
  for (
    let width = widthOf(pen, short, type);
    width > space && letters.length;
    width = widthOf(pen, short, type)
  ) {
    letters.length = Math.max(0, Math.min(letters.length - 1, Math.floor((letters.length * space) / width)));
    short = `${letters.join("")}…`;
  }
  return short;
}

/**
 * The text on at most `most` lines.
 * @param {CanvasRenderingContext2D} pen
 * @param {string} text
 * @param {number} space
 * @param {Type} type
 * @param {number} most
 */
export function wrapped(pen, text, space, type, most) {
  /** @type {string[]} */
  const lines = [];
  for (const word of text.split(/\s+/, 200)) {
    const longer = `${lines.at(-1)} ${word}`;
    if (lines.length && (lines.length === most || widthOf(pen, longer, type) <= space))
      lines.splice(-1, 1, longer);
    else lines.push(word);
  }
  return lines.map((line) => fitted(pen, line, Math.max(space, 130), type));
}

/**
 * One line, with its middle at the height `y`.
 * @param {CanvasRenderingContext2D} pen
 * @param {string} text
 * @param {number} x
 * @param {number} y
 * @param {Type} type
 */
export function write(pen, text, x, y, { size, color, halo, weight = 400, align = "center" }) {
  Object.assign(pen, { font: `${weight} ${size}px ${FAMILY}`, textAlign: align, textBaseline: "middle" });
  if (halo) {
    Object.assign(pen, { strokeStyle: halo, lineWidth: size / 3.2, lineJoin: "round" });
    pen.strokeText(text, x, y);
  }
  pen.fillStyle = color;
  pen.fillText(text, x, y);
}

const CELL = 2;

/** Remembers which parts of the map are taken, so that names and pictures never overlap. */
export class FreeSpace {
  /**
   * @param {number} width
   * @param {number} height
   */
  constructor(width, height) {
    this.columns = Math.floor(width / CELL);
    this.rows = Math.floor(height / CELL);
    this.taken = new Uint8Array(this.columns * this.rows);
  }

  /**
   * Take a box around a point, if all of it is on the map and free.
   * @param {number[]} middle
   * @param {number} width
   * @param {number} height
   */
  claim([x, y], width, height) {
    const [left, right] = [x - width / 2, x + width / 2].map((at) => Math.floor(at / CELL));
    const [top, bottom] = [y - height / 2, y + height / 2].map((at) => Math.floor(at / CELL));
    if (!(left >= 0 && top >= 0 && right < this.columns && bottom < this.rows)) return false;
    for (let row = top; row <= bottom; row++) {
      for (let column = left; column <= right; column++)
        if (this.taken[row * this.columns + column]) return false;
    }
    for (let row = top; row <= bottom; row++)
      this.taken.fill(1, row * this.columns + left, row * this.columns + right + 1);
    return true;
  }
}
