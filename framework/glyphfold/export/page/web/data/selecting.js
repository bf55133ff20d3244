/** The rows that a selection stands for. */

/** @import { Contents } from "./contents.js" */
/** @import { Selection } from "../types.js" */
import { rotationOf } from "../map/camera.js";
import { search } from "./columns.js";
import { insideLoop } from "./picking.js";
import { readStyle } from "./style.js";
import { fromBase64 } from "./unpack.js";

/** @typedef {{mask: Uint8Array, indices: Uint32Array}} Selected `mask` has 1 for each selected row. */

/**
 * @param {Contents} contents
 * @param {Selection | null} selection
 * @returns {Promise<Selected | null>} `null` where no row is selected.
 */
export async function selectedBy(contents, selection) {
  if (!selection) return null;
  const mask = await maskOf(contents, selection);
  const indices = new Uint32Array(mask.length);
  let count = 0;
  for (let index = 0; index < mask.length; index++) {
    indices[count] = index;
    count += mask[index];
  }
  return count ? { mask, indices: indices.slice(0, count) } : null;
}

/**
 * @param {Contents} contents
 * @param {Selection} selection
 */
async function maskOf(contents, selection) {
  const { rows } = contents.manifest;
  const mask = new Uint8Array(rows);
  switch (selection.kind) {
    case "lasso": {
      const points = await contents.points(contents.layout(selection.view.layout));
      const { emphasised } = await readStyle(contents, selection.view, "light");
      return insideLoop(
        rotationOf(selection.angles[0], selection.angles[1]),
        points,
        emphasised,
        selection.loop,
      );
    }
    case "search":
      return search(await contents.columns(), selection.text, rows, (row) => contents.indexOf(row));
    case "cell": {
      const [[truth], [guess]] = [await contents.columns("label"), await contents.columns("predicted")];
      if (!truth || !guess) return mask;
      return mask.map((_, at) =>
        Number(truth.text(at) === selection.truth && guess.text(at) === selection.guess),
      );
    }
    case "region": {
      const level = contents.layout(selection.layout).regions[selection.level];
      const codes = level ? await contents.arrays.numbers(level.codes) : [];
      return mask.map((_, index) => Number(codes[index] === selection.region + 1));
    }
    case "rows": {
      const bits = fromBase64(selection.bits);
      return mask.map((_, index) => (bits[index >> 3] >> (7 - (index & 7))) & 1);
    }
  }
}

/**
 * A bit for each index, in base64.
 * @param {Selected} selected
 */
export function bitsOf({ mask, indices }) {
  const bits = new Uint8Array(Math.ceil(mask.length / 8));
  for (const index of indices) bits[index >> 3] |= 128 >> (index & 7);
  return btoa(Array.from(bits, (byte) => String.fromCharCode(byte)).join(""));
}
