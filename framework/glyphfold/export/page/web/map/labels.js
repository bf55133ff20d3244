/** What is written and pasted over the rows: class centres, names, and as many pictures as fit. */

/** @import { Column } from "../data/columns.js" */
/** @import { Glyphs, Selection } from "../types.js" */
/** @import { Type } from "./drawing.js" */
/** @import { Picture } from "./glyphs.js" */
/** @import { PictureSheets } from "./pictures.js" */
import { colorOf } from "../data/style.js";
import { FreeSpace, fitted, stroke, widthOf, write } from "./drawing.js";
import { namesFor, writePlaces } from "./places.js";
import { drawCentre } from "./shapes.js";

const PICTURES_TRIED = 6000;
const NAMES_TRIED = 1500;
const LONGEST_NAME = 160;

export class Labels {
  /** @param {Glyphs} glyphs */
  constructor(glyphs) {
    this.glyphs = glyphs;
    /** @type {PictureSheets | null} */
    this.pictures = null;
    /** @type {HTMLElement | null} They lie over the map, so nothing is written under them. */
    this.buttons = null;
    /** @type {Column | undefined} */
    this.names = undefined;
    /** @type {number[]} The rows that got a picture or a name at rest. They keep it while the view moves. */
    this.chosen = [];
    /** @type {{box: number[], index: number, selection?: Selection}[]} What can be pointed at. */
    this.targets = [];
  }

  /**
   * The picture or region's name at a pixel.
   * @param {number[]} pixel
   */
  at([x, y]) {
    return this.targets.find(
      ({ box }) => Math.abs(x - box[0]) <= box[2] / 2 && Math.abs(y - box[1]) <= box[3] / 2,
    );
  }

  /**
   * @param {CanvasRenderingContext2D} pen
   * @param {Picture} picture
   * @param {boolean} atRest
   */
  draw(pen, picture, atRest) {
    const { shown, projection } = picture;
    const { names } = shown.view;
    const space = new FreeSpace(projection.width, projection.height);
    if (this.buttons) {
      const { offsetLeft, offsetTop, offsetWidth, offsetHeight } = this.buttons;
      space.claim([offsetLeft + offsetWidth / 2, offsetTop + offsetHeight / 2], offsetWidth, offsetHeight);
    }
    if (names === "regions") drawIslands(pen, picture);
    this.drawCentres(pen, picture, space);
    const written = writePlaces(pen, picture, space, namesFor(picture, this.glyphs.zoomPerLevel));
    this.targets = written.flatMap(({ box, selection }) =>
      selection ? [{ box, selection, index: -1 }] : [],
    );
    this.labelRows(pen, picture, space, atRest);
  }

  /**
   * @param {CanvasRenderingContext2D} pen
   * @param {Picture} picture
   * @param {FreeSpace} space
   * @param {boolean} atRest
   */
  labelRows(pen, picture, space, atRest) {
    const { shown, projection, sizes } = picture;
    const pictures = shown.view.pictures ? this.pictures : null;
    const names = shown.view.names === "rows" ? this.names : undefined;
    if (!pictures && !names) return;
    const { emphasised, ringed, keys } = shown.style;
    const wanted = shown.selected?.mask.map((one, index) => one & emphasised[index]) ?? emphasised;
    const tried = atRest
      ? projection.inView(shown.points, wanted, pictures ? PICTURES_TRIED : NAMES_TRIED)
      : this.chosen.filter((index) => wanted[index]);
    if (atRest && wanted[shown.focus]) tried.unshift(shown.focus);
    // Errors gather between the classes, where there is most space, so in a crowd they keep to their true share.
    const isWrong = (/** @type {number} */ index) => Boolean(ringed && keys.mistake?.codes[index]);
    const crowded = atRest && tried.length * sizes.picture ** 2 > (projection.width * projection.height) / 4;
    const share = crowded ? tried.filter(isWrong).length / tried.length : 1;
    const type = { size: 11.5, color: shown.theme.ink, halo: shown.theme.paper };
    let [pasted, errors] = [0, 0];
    const chosen = [...new Set(tried)].filter((index) => {
      const wrong = isWrong(index);
      const fits =
        pictures &&
        !(wrong && errors / (pasted + 1) > share) &&
        this.paste(pen, picture, space, pictures, index, wrong);
      if (fits) [pasted, errors] = [pasted + 1, errors + Number(wrong)];
      const gap = (fits ? sizes.picture : sizes.widths[0]) / 2 + 2;
      const at = projection.ofIndex(shown.points, index);
      return (names && writeBeside(pen, space, names.text(index), at, gap, type)) || fits;
    });
    if (atRest) this.chosen = chosen;
  }

  /**
   * A picture in a frame of the row's colour, and ringed if it is `wrong`. Returns whether there was space.
   * @param {CanvasRenderingContext2D} pen
   * @param {Picture} picture
   * @param {FreeSpace} space
   * @param {PictureSheets} pictures
   * @param {number} index
   * @param {boolean} wrong
   */
  paste(pen, { shown, projection, sizes }, space, pictures, index, wrong) {
    const { color, mistake = color } = shown.style.keys;
    const [x, y] = projection.ofIndex(shown.points, index);
    const [width, height] = pictures.size(sizes.picture);
    const ring = wrong ? 0.24 * sizes.picture : 0;
    if (!space.claim([x, y], width + ring, height + ring)) return false;
    /** @type {(grown: number, fill: string) => void} */
    const box = (grown, fill) => {
      pen.fillStyle = fill;
      pen.fillRect(x - (width + grown) / 2, y - (height + grown) / 2, width + grown, height + grown);
    };
    if (wrong) box(ring, colorOf(mistake, mistake.codes[index]));
    if (wrong) box(ring / 4, shown.theme.paper);
    const frame = color.key.title ? Math.min(0.15 * sizes.picture, 6) : 0;
    box(0, colorOf(color, color.codes[index]));
    pictures.draw(pen, index, [x, y], [width - frame, height - frame]);
    this.targets.push({ box: [x, y, width, height], index });
    return true;
  }

  /**
   * A star and a name for each, unless its class is hidden.
   * @param {CanvasRenderingContext2D} pen
   * @param {Picture} picture
   * @param {FreeSpace} space
   */
  drawCentres(pen, { shown: { layout, theme, style, view }, projection }, space) {
    const { classes } = style;
    const codes = new Map(classes?.key.entries.map(({ name, code }) => [name, code]));
    const centres = layout.centres.filter(({ name }) => classes?.shown[codes.get(name) ?? -1] !== 0);
    for (const { name, at } of centres) {
      const code = classes === style.keys.color && codes.get(name);
      drawCentre(
        pen,
        this.glyphs,
        projection.of(at),
        12,
        code ? colorOf(style.keys.color, code) : theme.ink,
        theme,
      );
      space.claim(projection.of(at), 14, 14);
    }
    const type = { size: 13, weight: 650, color: theme.ink, halo: theme.paper };
    for (const { name, at } of view.names === "none" ? [] : centres)
      writeBeside(pen, space, name, projection.of(at), 12, type);
  }
}

/**
 * The islands' outlines, and dotted lines across the gaps of the picture that are no gaps in the data.
 * @param {CanvasRenderingContext2D} pen
 * @param {Picture} picture
 */
function drawIslands(pen, { shown: { layout, theme }, projection }) {
  const seen = (/** @type {number[][][]} */ paths) =>
    paths.map((path) => path.map((point) => projection.of(point)));
  stroke(pen, seen(layout.outlines), theme.rule, 0.9);
  pen.setLineDash([0.1, 4]);
  stroke(pen, seen(layout.bridges), theme.muted, 1.5);
  pen.setLineDash([]);
}

/**
 * Write a name on the first free side of a point. Returns whether there was one.
 * @param {CanvasRenderingContext2D} pen
 * @param {FreeSpace} space
 * @param {string} name
 * @param {number[]} point
 * @param {number} gap
 * @param {Type} type
 */
function writeBeside(pen, space, name, [x, y], gap, type) {
  const text = fitted(pen, name, LONGEST_NAME, type);
  const width = widthOf(pen, text, type);
  const [beside, over] = [gap + 3 + width / 2, gap + 3 + type.size / 2];
  const places = [
    [x + beside, y],
    [x - beside, y],
    [x, y - over],
    [x, y + over],
  ];
  const free = places.find((place) => space.claim(place, width + 2, type.size));
  if (free) write(pen, text, free[0], free[1], type);
  return Boolean(free);
}
