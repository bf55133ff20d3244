/** A style's keys applied to the rows: which are shown, and the colour, shape, ring and size of each. */

/** @import { Contents } from "./contents.js" */
/** @import { Filter, Key, Limits, Manifest, Mode, Role, Style } from "../types.js" */
/** @import { Numbers } from "./unpack.js" */

/**
 * A key with its arrays unpacked. `shown` and `emphasised` have 1 for each code that is drawn, and in colour.
 * @typedef {{key: Key, codes: Numbers, colors: Numbers, shapes: Numbers, scale: string[] | null} & Visibility} ReadKey
 */
/** @typedef {{shown: Uint8Array, emphasised: Uint8Array}} Visibility */

/**
 * @typedef {object} StyledRows
 * @property {Partial<Record<Role, ReadKey>> & {color: ReadKey}} keys
 * @property {ReadKey | undefined} classes Whichever of the keys is the label's.
 * @property {Uint8Array} shown 1 for each row that is drawn.
 * @property {Uint8Array} emphasised 1 for each of those that is not greyed behind a category shown alone.
 */
/** @typedef {StyledRows & Omit<Style, "keys"> & Limits} Styled */

/** A code of the emphasis is 1 + the outline + 3 × the layer, as in `scene/style.py`. */
const EMPHASIS = { usual: 7, faded: 10 };

/**
 * @param {Contents} contents
 * @param {Filter} view
 * @param {Mode} mode
 * @returns {Promise<Styled>}
 */
export async function readStyle(contents, view, mode) {
  const { manifest, arrays } = contents;
  const { styles } = manifest.colorings.find(({ name }) => name === view.color) ?? manifest.colorings[0];
  const style = styles[manifest.layouts.indexOf(contents.layout(view.layout))] ?? styles[0];

  /** @type {(key: Key) => Promise<ReadKey>} */
  async function read(key) {
    const packed = [key.codes, key.colors[mode], key.shapes];
    const [codes, colors, shapes] = await Promise.all(packed.map((one) => arrays.numbers(one)));
    const scale = key.scale && (await arrays.texts(key.scale));
    return { key, codes, colors, shapes, scale, ...visibilityOf(key, shapes.length, view) };
  }

  const roles = Object.entries(style.keys).map(async ([role, place]) => [
    role,
    await read(manifest.keys[place]),
  ]);
  const keys = /** @type {Styled["keys"]} */ (Object.fromEntries(await Promise.all(roles)));
  if (keys.mistake && view.errorsOnly) keys.mistake.shown[0] = 0;
  const all = [...Object.values(keys), ...(await Promise.all(filteringKeys(manifest, view).map(read)))];
  const shown = narrowed(new Uint8Array(manifest.rows).fill(1), all, "shown");
  const emphasised = narrowed(shown.slice(), all, "emphasised");
  return {
    ...style,
    ...style.limits[mode],
    keys,
    classes: all.find(({ key }) => key.isLabel),
    shown,
    emphasised,
  };
}

/**
 * The keys of the columns whose categories are hidden or shown alone, whatever the colour is.
 * @param {Manifest} manifest
 * @param {Filter} view
 */
function filteringKeys({ colorings, keys }, { hide, only }) {
  /** @type {Set<string | null>} */
  const tokens = new Set([...hide, ...only]);
  const columns = colorings.flatMap(({ group, styles }) =>
    group === "Columns" ? keys[styles[0].keys.color ?? 0] : [],
  );
  return columns.filter(({ entries }) => entries.some(({ token }) => tokens.has(token)));
}

/**
 * @param {Key} key
 * @param {number} count
 * @param {Filter} view
 * @returns {Visibility}
 */
function visibilityOf({ entries }, count, view) {
  const [hide, only] = [new Set(view.hide), new Set(view.only)];
  const alone = entries.some(({ token }) => token !== null && only.has(token));
  const [shown, emphasised] = [new Uint8Array(count).fill(1), new Uint8Array(count).fill(alone ? 0 : 1)];
  for (const { code, token } of entries) {
    if (token !== null && hide.has(token)) shown[code] = 0;
    if (token !== null && only.has(token)) emphasised[code] = 1;
  }
  return { shown, emphasised };
}

/**
 * Clear the rows that any key leaves out.
 * @param {Uint8Array} rows
 * @param {ReadKey[]} keys
 * @param {keyof Visibility} part
 */
function narrowed(rows, keys, part) {
  for (const { codes, [part]: table } of keys) {
    if (table.includes(0))
      for (let index = 0; index < rows.length; index++) rows[index] &= table[codes[index]];
  }
  return rows;
}

/**
 * Four bytes for each row in each of two arrays, as the vertex shader reads them. `fills` has the colour,
 * then the shape plus 16 times the emphasis, which is 0 for a hidden row. `rings` has the ring's colour, then
 * the size.
 * @param {Styled} styled
 */
export function glyphBytes({ keys, shown, emphasised }) {
  const [fills, rings] = [new Uint8Array(4 * shown.length), new Uint8Array(4 * shown.length)];
  const { color, shape = color, mistake, size, emphasis } = keys;
  const [colors, codes, shapes, shapeCodes] = [color.colors, color.codes, shape.shapes, shape.codes];
  for (let index = 0, at = 0; index < shown.length; index++, at += 4) {
    const code = 3 * codes[index];
    const kind = emphasised[index] ? (emphasis?.codes[index] ?? EMPHASIS.usual) : EMPHASIS.faded;
    fills[at] = colors[code];
    fills[at + 1] = colors[code + 1];
    fills[at + 2] = colors[code + 2];
    fills[at + 3] = 16 * shown[index] * kind + shapes[shapeCodes[index]];
    if (mistake?.codes[index]) {
      for (let part = 0; part < 3; part++) rings[at + part] = mistake.colors[3 * mistake.codes[index] + part];
    }
    if (size)
      rings[at + 3] = (255 * Math.max(size.codes[index] - 1, 0)) / Math.max(size.shapes.length - 2, 1);
  }
  return { fills, rings };
}

/**
 * A code's colour, for CSS or a canvas.
 * @param {ReadKey} key
 * @param {number} code
 */
export function colorOf({ colors }, code) {
  return `rgb(${colors[3 * code]} ${colors[3 * code + 1]} ${colors[3 * code + 2]})`;
}
