/** The rows' own pictures, which lie in sheets of many tiles. */

/** @import { Contents } from "../data/contents.js" */
import { cleared, element } from "../dom.js";

export class PictureSheets {
  /**
   * `null` where the rows have no pictures.
   * @param {Contents} contents
   */
  static async read({ manifest: { pictures }, arrays }) {
    if (!pictures) return null;
    return new PictureSheets(
      pictures,
      await Promise.all(pictures.sheets.map((sheet) => arrays.image(sheet))),
    );
  }

  /**
   * @param {import("../types.js").Pictures} pictures
   * @param {ImageBitmap[]} sheets
   */
  constructor(pictures, sheets) {
    this.pictures = pictures;
    this.sheets = sheets;
  }

  /**
   * The width and height of a picture whose longer side is `side`.
   * @param {number} side
   */
  size(side) {
    const { tile } = this.pictures;
    return tile.map((length) => (length * side) / Math.max(...tile));
  }

  /**
   * @param {CanvasRenderingContext2D} pen
   * @param {number} index
   * @param {number[]} middle
   * @param {number[]} size
   */
  draw(pen, index, [x, y], [width, height]) {
    const { tile, columns, perSheet } = this.pictures;
    const place = index % perSheet;
    const [left, top] = [(place % columns) * tile[0], Math.floor(place / columns) * tile[1]];
    const sheet = this.sheets[Math.floor(index / perSheet)];
    // Half a pixel is left out all round, or the tiles beside it would show at the edges.
    const [inX, inY] = tile.map((side) => (side > 1 ? 0.5 : 0));
    pen.drawImage(
      sheet,
      left + inX,
      top + inY,
      tile[0] - 2 * inX,
      tile[1] - 2 * inY,
      x - width / 2,
      y - height / 2,
      width,
      height,
    );
  }

  /**
   * One picture as an element.
   * @param {number} index
   * @param {number} side
   */
  thumbnail(index, side) {
    const canvas = element("canvas", { class: "thumbnail", role: "img", "aria-label": "The row's picture" });
    const [width, height] = this.size(side);
    this.draw(
      cleared(canvas, width, height, devicePixelRatio),
      index,
      [width / 2, height / 2],
      [width, height],
    );
    Object.assign(canvas.style, { width: `${width}px`, height: `${height}px` });
    return canvas;
  }
}
