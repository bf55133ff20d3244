/** The view that the reader has chosen, and all that follows from it. Every part of the page listens here. */

/** @import { Contents } from "./data/contents.js" */
/** @import { Selected } from "./data/selecting.js" */
/** @import { Styled } from "./data/style.js" */
/** @import { Camera, Filter, Layout, Mode, Theme, View } from "./types.js" */
import { selectedBy } from "./data/selecting.js";
import { readStyle } from "./data/style.js";

/**
 * A view, with its arrays unpacked. Whatever did not change is the same object as before.
 * @typedef {object} Shown
 * @property {View} view
 * @property {Mode} mode
 * @property {Theme} theme
 * @property {Layout} layout
 * @property {Float32Array} points
 * @property {Styled} style
 * @property {Selected | null} selected
 * @property {ArrayLike<number>} sizing
 * @property {number} focus The index of the row in focus, or -1.
 */

export class State {
  /**
   * @param {Contents} contents
   * @param {View} view
   * @param {() => boolean} prefersDark What the theme "auto" follows.
   */
  constructor(contents, view, prefersDark) {
    this.contents = contents;
    this.view = view;
    this.prefersDark = prefersDark;
    /** @type {Shown | null} */
    this.shown = null;
    /** @type {((shown: Shown, before: Shown | null) => void)[]} */
    this.listeners = [];
    /** @type {(() => void)[]} */
    this.cameraListeners = [];
    this.changes = 0;
  }

  /**
   * Change the view. Listeners hear of it once its arrays are unpacked, unless it has changed again by then.
   * @param {Partial<View>} changes
   */
  async choose(changes) {
    const another = changes.layout !== undefined && changes.layout !== this.view.layout;
    this.view = { ...this.view, ...(another && this.leavingLayout()), ...changes };
    const [{ contents, view, shown: before }, change] = [this, ++this.changes];
    const mode = view.theme === "auto" ? (this.prefersDark() ? "dark" : "light") : view.theme;
    const layout = contents.layout(view.layout);
    const sameStyle = before?.mode === mode && same(filterOf(before.view), filterOf(view));
    const sameSelection = before && same(before.view.selection, view.selection);
    const [points, style, selected, sizing] = await Promise.all([
      before?.layout === layout ? before.points : contents.points(layout),
      sameStyle ? before.style : readStyle(contents, view, mode),
      sameSelection ? before.selected : selectedBy(contents, view.selection),
      contents.arrays.numbers(sizingOf(layout, view)),
    ]);
    if (change !== this.changes) return;
    const [theme, focus] = [contents.manifest.themes[mode], contents.indexOf(view.row)];
    const shown = { view, mode, theme, layout, points, style, selected, sizing, focus };
    this.shown = shown;
    for (const listener of this.listeners) listener(shown, before);
  }

  /** What does not outlast a layout: its camera, and the hiding of its own regions and groups. */
  leavingLayout() {
    const { colorings, keys } = this.contents.manifest;
    const shared = colorings
      .filter(({ perLayout }) => !perLayout)
      .flatMap(({ styles }) => Object.values(styles[0].keys));
    const tokens = new Set(shared.flatMap((place) => keys[place].entries.map(({ token }) => token)));
    const [hide, only] = [this.view.hide, this.view.only].map((list) =>
      list.filter((token) => tokens.has(token)),
    );
    return { camera: null, hide, only };
  }

  /**
   * Move the camera, which needs no unpacking.
   * @param {Camera | null} camera
   */
  aim(camera) {
    if (this.shown?.view.layout !== this.view.layout) return; // it was meant for the layout that is leaving
    this.view = { ...this.view, camera };
    for (const listener of this.cameraListeners) listener();
  }

  /**
   * Call `listener` at first, and then whenever one of the things that `watched` lists is another.
   * @param {(shown: Shown) => unknown[]} watched
   * @param {(shown: Shown) => void} listener
   */
  watch(watched, listener) {
    this.listeners.push((shown, before) => {
      const old = before && watched(before);
      if (!old || watched(shown).some((value, at) => value !== old[at])) listener(shown);
    });
  }
}

/**
 * The table of glyph sizes for a view.
 * @param {Layout} layout
 * @param {View} view
 */
function sizingOf({ sizing: { tables } }, { pictures, names, errorsOnly }) {
  const glyph = pictures && tables.picture ? "picture" : names === "rows" && tables.text ? "text" : "shape";
  return tables[errorsOnly ? `${glyph} errors` : glyph];
}

/**
 * @param {View} view
 * @returns {Filter}
 */
export function filterOf({ layout, color, hide, only, errorsOnly }) {
  return { layout, color, hide, only, errorsOnly };
}

/**
 * Whether two plain values are equal.
 * @param {unknown} one
 * @param {unknown} other
 */
export function same(one, other) {
  return one === other || JSON.stringify(one) === JSON.stringify(other);
}
