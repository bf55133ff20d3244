/** Numbers as the page writes them. */

const WHOLE = new Intl.NumberFormat("en");
const ROUGH = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });

/** @param {number} count */
export function grouped(count) {
  return WHOLE.format(count);
}

/**
 * Such as "1 row" or "1,200 rows".
 * @param {number} count
 * @param {string} [noun]
 */
export function counted(count, noun = "row") {
  return `${grouped(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/**
 * To three significant digits, but with every digit before the point.
 * @param {number} value
 */
export function rough(value) {
  const tiny = value !== 0 && Math.abs(value) < 1e-4;
  const text = Math.abs(value) >= 1000 ? grouped(Math.round(value)) : ROUGH.format(value);
  return (tiny ? value.toExponential(2) : text).replace(/^-/, "−");
}

/** @param {number} share From 0 to 1. Only none is written "0%", and only all "100%". */
export function percent(share) {
  if (share > 0 && share < 0.005) return "under 1%";
  return share < 1 && share >= 0.995 ? "over 99%" : `${Math.round(100 * share)}%`;
}

/**
 * @param {number} value
 * @param {number} low
 * @param {number} high
 */
export function clamp(value, low, high) {
  return Math.min(Math.max(value, low), high);
}
