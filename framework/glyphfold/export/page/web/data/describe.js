/**
 * What sets the selected rows apart, among the columns that the page holds. As in `analysis/conditions.py`,
 * a condition's effect is the share of those rows that meet it, less the share of the rest that do, and it
 * is reported only if a G-test with Bonferroni's correction finds it beyond chance.
 */

/** @import { Column } from "./columns.js" */
/** @import { Selected } from "./selecting.js" */
/** @import { Manifest } from "../types.js" */
import { spellTime } from "./columns.js";

/** @typedef {{condition: string, inside: number, outside: number}} Finding */
/** @typedef {[number[], number[]]} Sides Some of the selected indices, and some of the others. */

const MOST_EXAMINED = { categories: 20_000, numbers: 10_000, times: 10_000, texts: 1500 };
const WORD = /(?=[\p{L}\p{N}-]*\p{L})[\p{L}\p{N}](?:\+\+|[\p{L}\p{N}-]*[\p{L}\p{N}])/gu;
const LETTERS_READ = 1000;
const THRESHOLDS = 20;

/**
 * Strongest first.
 * @param {Column[]} columns
 * @param {Selected} selected
 * @param {Manifest["describing"]} rules
 * @returns {{findings: Finding[], sampled: boolean}}
 */
export function describe(columns, { mask }, rules) {
  /** @type {Finding[]} */
  const findings = [];
  const examined = firstOfEachSide(mask, MOST_EXAMINED.categories);
  let sampled = false;
  for (const column of columns) {
    const sides = /** @type {Sides} */ (examined.map((side) => side.slice(0, MOST_EXAMINED[column.kind])));
    if (!sides[1].length) break;
    const { tests, candidates, kept } = conditionsOn(column, sides, rules);
    const found = candidates.filter((one) => standsOut(one, sides, tests * columns.length, rules));
    findings.push(...found.sort(byEffect).slice(0, kept));
    sampled ||= found.length > 0 && sides[0].length + sides[1].length < mask.length;
  }
  return { findings: findings.sort(byEffect), sampled };
}

/**
 * Rows come in an order whose every beginning is a fair sample.
 * @param {Uint8Array} mask
 * @param {number} most
 */
function firstOfEachSide(mask, most) {
  const sides = /** @type {Sides} */ ([[], []]);
  for (let index = 0; index < mask.length; index++) {
    const side = sides[1 - mask[index]];
    if (side.length < most) side.push(index);
  }
  return sides;
}

/**
 * @param {Column} column
 * @param {Sides} sides
 * @param {Manifest["describing"]} rules
 */
function conditionsOn(column, sides, { fewestSharing, stopWords }) {
  if (column.kind === "numbers" || column.kind === "times") {
    return { candidates: thresholds(column, sides), tests: THRESHOLDS, kept: 1 };
  }
  const skipped = new Set(stopWords);
  /** @type {(index: number) => Iterable<string>} */
  const words = (index) => new Set(column.text(index).slice(0, LETTERS_READ).toLowerCase().match(WORD));
  const isText = column.kind === "texts";
  const [inside, outside] = sides.map((side) =>
    tally(side, isText ? words : (index) => [column.text(index)]),
  );
  const candidates = [...inside].flatMap(([value, count]) => {
    const others = outside.get(value) ?? 0;
    if (count + others < fewestSharing || (isText && skipped.has(value))) return [];
    const condition = isText ? `has “${value}”` : value ? `= ${value}` : "missing";
    return {
      condition: `${column.name} ${condition}`,
      inside: count / sides[0].length,
      outside: others / sides[1].length,
    };
  });
  return { candidates, tests: 2 * new Set([...inside.keys(), ...outside.keys()]).size, kept: isText ? 6 : 3 };
}

/**
 * @param {number[]} indices
 * @param {(index: number) => Iterable<string>} valuesOf
 */
function tally(indices, valuesOf) {
  /** @type {Map<string, number>} */
  const counts = new Map();
  for (const index of indices)
    for (const value of valuesOf(index)) counts.set(value, (counts.get(value) ?? 0) + 1);
  return counts;
}

/**
 * The conditions "above" and "below" at the cut that parts the sides best, made as round as does nearly as well.
 * @param {Column} column
 * @param {Sides} sides
 * @returns {Finding[]}
 */
function thresholds({ name, kind, values }, sides) {
  const known = sides.map((side) =>
    Float64Array.from(side, (index) => values?.[index] ?? NaN).filter((value) => !Number.isNaN(value)),
  );
  const [inside, outside] = known.map((side, at) => 1 - side.length / sides[at].length);
  const findings = [{ condition: `${name} missing`, inside, outside }];
  for (const sign of [1, -1]) {
    const sorted = known.map((side) => side.map((value) => sign * value).sort());
    const shares = (/** @type {number} */ cut) =>
      sorted.map((side, at) => countAbove(side, cut) / sides[at].length);
    const effect = (/** @type {number} */ cut) => shares(cut).reduce((one, other) => one - other);
    let [best, most] = [NaN, 0];
    for (const cut of sorted[1]) if (effect(cut) > most) [best, most] = [cut, effect(cut)];
    if (!Number.isFinite(best)) continue;
    const middle = (best + sorted[0][sorted[0].length - countAbove(sorted[0], best)]) / 2;
    const rounded = Array.from({ length: 12 }, (_, digits) =>
      [middle, best].map((cut) => Number(cut.toPrecision(digits + 1))),
    );
    const cut = rounded.flat().find((one) => effect(one) >= most - 0.01 - 0.15 * most * (1 - most)) ?? best;
    const word = (kind === "times" ? ["after", "before"] : ["above", "below"])[sign > 0 ? 0 : 1];
    const spelt = kind === "times" ? spellTime(sign * cut) : String(sign * cut + 0);
    findings.push({ condition: `${name} ${word} ${spelt}`, inside: shares(cut)[0], outside: shares(cut)[1] });
  }
  return findings;
}

/**
 * @param {Float64Array} sorted
 * @param {number} cut
 */
function countAbove(sorted, cut) {
  let low = 0;
  for (let high = sorted.length; low < high; ) {
    const middle = (low + high) >> 1;
    if (sorted[middle] > cut) high = middle;
    else low = middle + 1;
  }
  return sorted.length - low;
}

/**
 * @param {Finding} finding
 * @param {Sides} sides
 * @param {number} tests
 * @param {Manifest["describing"]} rules
 */
function standsOut({ inside, outside }, [{ length: size }, { length: others }], tests, rules) {
  const pooled = (size * inside + others * outside) / (size + others);
  /** @type {(share: number, expected: number) => number} */
  const part = (share, expected) => (share > 0 ? share * Math.log(share / expected) : 0);
  const divergence = (/** @type {number} */ share) => part(share, pooled) + part(1 - share, 1 - pooled);
  const evidence = size * divergence(inside) + others * divergence(outside);
  return (
    inside - outside >= rules.leastEffect && evidence > Math.log(Math.max(tests, 1) / rules.falseFindings)
  );
}

/**
 * @param {Finding} one
 * @param {Finding} other
 */
function byEffect(one, other) {
  return other.inside - other.outside - (one.inside - one.outside);
}
