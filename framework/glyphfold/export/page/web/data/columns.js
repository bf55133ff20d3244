/** The names, classes and hover columns of the rows, and searching them. */

/** @import { PackedColumn } from "../types.js" */
/** @import { Arrays, Numbers } from "./unpack.js" */

/**
 * @typedef {object} Column
 * @property {string} name
 * @property {PackedColumn["role"]} role
 * @property {PackedColumn["kind"]} kind
 * @property {Numbers | null} values
 * @property {string[]} texts
 * @property {(index: number) => string} text One cell in full; empty for a gap.
 * @property {(index: number) => string} brief The same, with a fraction cut to six significant digits.
 */

const DAY = 86_400_000;

/**
 * @param {PackedColumn} packed
 * @param {Arrays} arrays
 * @returns {Promise<Column>}
 */
export async function readColumn(packed, arrays) {
  const values = packed.values && (await arrays.numbers(packed.values));
  const texts = packed.texts ? await arrays.texts(packed.texts) : [];
  /** @param {number} index */
  function text(index) {
    if (!values) return texts[index];
    if (packed.texts) return texts[values[index] - 1] ?? "";
    if (Number.isNaN(values[index])) return "";
    if (packed.kind === "times") return spellTime(values[index]);
    return values instanceof Float32Array ? shortest(values[index]) : String(values[index]);
  }
  /** @param {number} index */
  function brief(index) {
    const value = packed.kind === "numbers" && values ? values[index] : 0;
    return value % 1 && Math.abs(value) < 1e5 ? String(Number(value.toPrecision(6))) : text(index);
  }
  return { ...packed, values, texts, text, brief };
}

/** @param {number} days Since 1970. */
export function spellTime(days) {
  const time = new Date(Math.round((days * DAY) / 1000) * 1000).toJSON() ?? "";
  return time.replace("T00:00:00.000Z", "").replace(".000Z", "");
}

/**
 * The fewest digits that read back as this 32-bit number.
 * @param {number} value
 */
function shortest(value) {
  let digits = 1;
  while (digits < 9 && Math.fround(Number(value.toPrecision(digits))) !== value) digits++;
  return String(Number(value.toPrecision(digits)));
}

/**
 * 1 for each row that has `text` as its name; else the row of that number; else each row that has it within
 * its name or another column of text. Case is ignored.
 * @param {Column[]} columns
 * @param {string} text
 * @param {number} rows
 * @param {(row: number) => number} indexOf
 */
export function search(columns, text, rows, indexOf) {
  const escaped = text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  const names = columns.filter((column) => column.role === "name");
  const named = matching(names, new RegExp(`^${escaped}$`, "i"), rows);
  if (named.includes(1)) return named;
  const number = /^(?:row )?(\d+)$/i.exec(text);
  if (number && indexOf(Number(number[1])) >= 0) {
    named[indexOf(Number(number[1]))] = 1;
    return named;
  }
  const searched = columns.filter((column) => column.role !== "predicted");
  return matching(searched, new RegExp(escaped, "i"), rows);
}

/**
 * @param {Column[]} columns
 * @param {RegExp} pattern
 * @param {number} rows
 */
function matching(columns, pattern, rows) {
  const found = new Uint8Array(rows);
  for (const { texts, values } of columns) {
    const hits = texts.map((text) => pattern.test(text));
    for (let index = 0; index < rows && hits.length; index++) {
      if (hits[values ? values[index] - 1 : index]) found[index] = 1;
    }
  }
  return found;
}
