/** Rows as CSV, by the rule of `results/tables.py`: text that a spreadsheet would run gets an apostrophe. */

/** @import { Column } from "./columns.js" */

const FORMULA = /^([\t\r]|[\s\p{Z}]*[=+\-@＝＋－＠])/u;
const HARMLESS = /^[+-](([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?)?$/;

/** @param {string} text */
function quoted(text) {
  const apostrophe = FORMULA.test(text) && !HARMLESS.test(text) ? "'" : "";
  return text && `"${apostrophe}${text.replaceAll('"', '""')}"`;
}

/**
 * @param {Column[]} columns
 * @param {Uint32Array} indices The rows' places in the page.
 * @param {(index: number) => number} rowOf
 */
export function csvFile(columns, indices, rowOf) {
  const lines = [`${["row", ...columns.map((column) => column.name)].map(quoted).join(",")}\n`];
  for (const index of indices) {
    const cells = columns.map(({ kind, text }) => (kind === "numbers" ? text(index) : quoted(text(index))));
    lines.push(`${[rowOf(index), ...cells].join(",")}\n`);
  }
  return new Blob(lines, { type: "text/csv;charset=utf-8" });
}
