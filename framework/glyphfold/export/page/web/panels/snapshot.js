/** The view as a PNG, with its title and legend. */

/** @import { Section } from "./legend-items.js" */
/** @import { MapView } from "../map/map.js" */
/** @import { Theme } from "../types.js" */
import { cleared, download, element } from "../dom.js";
import { fitted, wrapped, write } from "../map/drawing.js";
import { counted, grouped } from "../numbers.js";
import { findingsOf } from "./layouts.js";
import { legendSections } from "./legend-items.js";

const RATIO = 2;
const [MARGIN, HEAD, LINE, COLUMN] = [20, 86, 21, 210];
const MOST_COLUMNS = 4;

/** @typedef {(pen: CanvasRenderingContext2D, x: number, y: number) => void} Line */

/** @param {MapView} map */
export function savePicture({ state, painter }) {
  const { shown, contents } = state;
  if (!shown || !painter.pacer) return;
  const { theme, layout, selected, view } = shown;
  const { width, height } = painter.projection();
  const perColumn = Math.max(8, Math.floor(height / LINE));
  const sections = legendSections(contents, shown);
  const lines = sections.flatMap((section) => linesOf(section, theme, MOST_COLUMNS * perColumn - 16));
  const whole = [2 * MARGIN + width + COLUMN * Math.ceil(lines.length / perColumn), HEAD + height + MARGIN];
  const canvas = element("canvas");
  const pen = cleared(canvas, whole[0], whole[1], RATIO);
  pen.fillStyle = theme.paper;
  pen.fillRect(0, 0, whole[0], whole[1]);
  const narrowed = [
    view.errorsOnly && "errors only",
    selected && `${counted(selected.indices.length)} selected`,
  ];
  const space = whole[0] - 2 * MARGIN;
  const bold = /** @type {const} */ ({ size: 19, weight: 650, color: theme.ink, align: "left" });
  const small = /** @type {const} */ ({ size: 12.5, color: theme.muted, align: "left" });
  write(pen, fitted(pen, contents.manifest.title, space, bold), MARGIN, 28, bold);
  const caption = [layout.name, ...narrowed, ...layout.remarks, findingsOf(layout)]
    .filter(Boolean)
    .join(" · ");
  for (const [at, line] of wrapped(pen, caption, space, small, 2).entries())
    write(pen, line, MARGIN, 52 + 17 * at, small);
  painter.copyTo(pen, [MARGIN, HEAD], RATIO);
  lines.forEach((line, at) => {
    line(
      pen,
      MARGIN + width + 16 + COLUMN * Math.floor(at / perColumn),
      HEAD + LINE * ((at % perColumn) + 0.5),
    );
  });
  canvas.toBlob((file) => file && download(file, `${layout.name}.png`));
}

/**
 * @param {Section} section
 * @param {Theme} theme
 * @param {number} most
 * @returns {Line[]}
 */
function linesOf({ title, items, bar }, theme, most) {
  const span = COLUMN - 24;
  const type = /** @type {const} */ ({ size: 12.5, color: theme.ink, align: "left" });
  const small = /** @type {const} */ ({ size: 11.5, color: theme.muted, align: "right" });
  /** @type {(text: string, weight: number) => Line} */
  const plain = (text, weight) => (pen, x, y) =>
    write(pen, fitted(pen, text, span, { ...type, weight }), x, y, { ...type, weight });
  const lines = title ? [plain(title, 650)] : [];
  if (bar) {
    lines.push((pen, x, y) => {
      const ramp = pen.createLinearGradient(x, y, x + span, y);
      for (const [at, color] of bar.colors.entries()) ramp.addColorStop(at / (bar.colors.length - 1), color);
      pen.fillStyle = ramp;
      pen.fillRect(x, y - 4, span, 12);
    });
    lines.push((pen, x, y) => {
      write(pen, bar.ticks[0], x, y, { ...small, align: "left" });
      write(pen, bar.ticks[2], x + span, y, small);
    });
  }
  for (const { text, mark, count = "", shown = true } of items.slice(0, most)) {
    lines.push((pen, x, y) => {
      mark(pen, [x + 8, y]);
      const words = { ...type, color: shown ? theme.ink : theme.muted };
      write(pen, fitted(pen, text, span - 28 - 6.5 * count.length, words), x + 22, y, words);
      write(pen, count, x + span, y, small);
    });
  }
  if (items.length > most) lines.push(plain(`and ${grouped(items.length - most)} more`, 400));
  return [...lines, plain("", 400)];
}
