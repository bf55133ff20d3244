/** The view as the fragment of the page's address. A link may have been cut or edited, so each part is checked. */

/** @import { Manifest, Selection, View } from "./types.js" */
import { clamp } from "./numbers.js";
import { same } from "./state.js";

/**
 * Only what differs from the view that the page opens on.
 * @param {View} view
 * @param {View} first
 */
export function toFragment(view, first) {
  const parts = new URLSearchParams();
  for (const [name, value] of Object.entries(view)) {
    if (same(value, first[/** @type {keyof View} */ (name)])) continue;
    parts.set(name, typeof value === "string" ? value : JSON.stringify(value, shortened));
  }
  return parts.toString().replaceAll("%2C", ",").replaceAll("%3A", ":");
}

/**
 * @param {string} name
 * @param {unknown} value
 */
function shortened(name, value) {
  if (name !== "target" || !Array.isArray(value)) return value;
  return value.map((number) => Number(number.toFixed(8)));
}

/**
 * @param {string} fragment
 * @param {Manifest} manifest
 * @returns {View}
 */
export function fromFragment(fragment, manifest) {
  const parts = new URLSearchParams(fragment.replace(/^#/, ""));
  /** @type {(...allowed: unknown[]) => (value: unknown) => boolean} */
  const oneOf =
    (...allowed) =>
    (value) =>
      allowed.includes(value);
  /** @type {Record<keyof View, (value: any) => boolean>} */
  const checks = {
    layout: oneOf(...manifest.layouts.map(({ name }) => name)),
    color: oneOf(...manifest.colorings.map(({ name }) => name)),
    names: oneOf("colours", "classes", "regions", "rows", "none"),
    pictures: oneOf(true, false),
    hide: Array.isArray,
    only: Array.isArray,
    errorsOnly: oneOf(false, Boolean(manifest.confusion)),
    theme: oneOf("auto", "light", "dark"),
    camera: (camera) => camera === null || isCamera(camera),
    row: (row) => row === null || Number.isInteger(row),
    selection: (selection) => selection === null || isSelection(selection),
  };
  /** @type {Record<string, unknown>} */
  const view = { ...manifest.view };
  for (const [name, check] of Object.entries(checks)) {
    const text = parts.get(name);
    try {
      const value = typeof view[name] === "string" ? text : JSON.parse(text ?? "");
      if (check(value)) view[name] = value;
    } catch {
      // This part is missing or damaged, so it stays as the page opens.
    }
  }
  if (view.layout !== manifest.view.layout && !parts.has("camera")) view.camera = null;
  return /** @type {View} */ (view);
}

/**
 * @param {unknown} list
 * @param {number} least Its least length.
 */
function areNumbers(list, least) {
  return Array.isArray(list) && list.length >= least && list.every(Number.isFinite);
}

/** @param {NonNullable<View["camera"]>} camera */
function isCamera({ azimuth, elevation, zoom, target }) {
  return areNumbers([azimuth, elevation, zoom, ...target], 6) && zoom === clamp(zoom, 1e-6, 1e6);
}

/** @param {Selection} selection */
function isSelection(selection) {
  switch (selection.kind) {
    case "lasso": {
      const { loop, angles, view } = selection;
      return (
        areNumbers(loop, 6) &&
        loop.length % 2 === 0 &&
        areNumbers(angles, 2) &&
        [view.hide, view.only].every(Array.isArray)
      );
    }
    case "search":
      return typeof selection.text === "string";
    case "region":
      return [selection.level, selection.region].every(Number.isInteger);
    case "rows":
      return typeof atob(selection.bits) === "string";
    default:
      return selection.kind === "cell";
  }
}
