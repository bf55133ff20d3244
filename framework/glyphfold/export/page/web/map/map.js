/** The map: its picture, its buttons, and what pointing at it does. */

import { indexAt, nearestInLayout } from "../data/picking.js";
/** @import { Target } from "./gestures.js" */
/** @import { RowViews } from "../panels/rows.js" */
/** @import { Shown, State } from "../state.js" */
import { element, fill, iconButton } from "../dom.js";
import { clamp, counted } from "../numbers.js";
import { filterOf } from "../state.js";
import { listenForGestures } from "./gestures.js";
import { Painter } from "./painter.js";

const FINGER = 20;
const MOST_CORNERS = 120;
const NEAR_ZOOM = 4;

/** @implements {Target} */
export class MapView {
  /**
   * @param {State} state
   * @param {RowViews} rows
   * @param {HTMLImageElement | null} still Shown where the map cannot be drawn.
   */
  constructor(state, rows, still) {
    this.state = state;
    this.rows = rows;
    this.lassoing = false;
    /** @type {number[] | null} Where the mouse rests. */
    this.pointer = null;
    this.surface = element("div", { class: "surface", tabindex: 0, role: "application" });
    this.tooltip = element("div", { class: "tooltip", role: "tooltip", hidden: true });
    const notice = element("p", { role: "alert" });
    const fallback = element("div", { class: "fallback", hidden: true }, notice, still);
    const tools = this.tools();
    this.element = element("div", { class: "map" }, this.surface, tools, this.tooltip, fallback);
    this.painter = new Painter(state, this.surface, (problem) => {
      fill(notice, problem);
      fallback.hidden = !problem;
      this.element.classList.toggle("still", Boolean(problem));
    });
    this.painter.labels.buttons = tools;
    /** @type {(() => void)[]} They hear when the neighbours of the row in focus are known. */
    this.listeners = [];
    this.resizing = new ResizeObserver(() => this.painter.redraw("glyphs"));
    this.resizing.observe(this.surface);
    listenForGestures(this.surface, this);
    state.cameraListeners.push(() => {
      this.hover(null);
      this.painter.redraw("glyphs");
    });
    state.listeners.push((shown, before) => this.follow(shown, before));
    state.watch(
      ({ points, focus }) => [points, focus],
      (shown) => this.findNeighbors(shown),
    );
    this.painter.start();
  }

  close() {
    this.resizing.disconnect();
    this.painter.close();
  }

  tools() {
    const modes = [false, true].map((lassoing) => {
      const label = lassoing ? "Lasso: drag a loop to select" : "Move: drag to turn or pan";
      const made = iconButton(lassoing ? "lasso" : "move", label, () => {
        this.lassoing = lassoing;
        this.surface.classList.toggle("lassoing", lassoing);
        for (const mode of modes) mode.setAttribute("aria-pressed", String(mode === made));
      });
      made.setAttribute("aria-pressed", String(!lassoing));
      return made;
    });
    const zooms = [
      iconButton("plus", "Zoom in", () => this.zoom(1.6)),
      iconButton("minus", "Zoom out", () => this.zoom(1 / 1.6)),
      iconButton("fit", "Reset the view", () => this.reset()),
    ];
    return element("div", { class: "tools" }, element("div", {}, ...modes), element("div", {}, ...zooms));
  }

  /**
   * @param {Shown} shown
   * @param {Shown | null} before
   */
  async follow(shown, before) {
    const { painter } = this;
    const { layout, view } = shown;
    const moved =
      view.camera !== painter.picture?.projection.camera &&
      (view.camera || painter.picture?.projection.camera !== layout.frame.home);
    const same =
      before?.style === shown.style &&
      before.selected === shown.selected &&
      before.sizing === shown.sizing &&
      !moved;
    if (same && painter.picture) painter.picture = { ...painter.picture, shown };
    painter.redraw(same ? "labels" : "glyphs");
    if (before?.layout === layout) return;
    painter.fly();
    [painter.links, painter.labels.chosen] = [null, []];
    const keys = `Arrow keys ${layout.frame.flat ? "pan" : "turn"}, plus and minus zoom, Enter picks the middle row.`;
    this.surface.setAttribute(
      "aria-label",
      `Map of ${counted(shown.style.shown.length)} by ${layout.name}. ${keys}`,
    );
    painter.unpacking = true;
    const links = layout.links && (await this.state.contents.arrays.numbers(layout.links));
    await painter.unpackingAllowed; // texts and pictures can take far longer to unpack than positions
    await this.rows.ready();
    if (this.state.shown?.layout !== layout) return;
    [painter.links, painter.unpacking] = [links, false];
    painter.labels.pictures = this.rows.pictures;
    painter.labels.names = this.rows.columns.find((column) => column.role === "name");
    painter.redraw("labels");
    painter.hovered = -1;
    this.hover(this.pointer);
  }

  /** @param {Shown} shown */
  async findNeighbors({ points, focus: index }) {
    const near = index < 0 ? [] : await this.state.contents.neighbors(index);
    if (this.state.shown?.focus !== index || this.state.shown.points !== points) return;
    const drawn = near.length ? nearestInLayout(points, index, near.length) : [];
    this.painter.neighborhood =
      index < 0 ? null : { index, near, onlyHere: drawn.filter((at) => !near.includes(at)) };
    this.painter.redraw("marks");
    for (const listener of this.listeners) listener();
  }

  /**
   * Put a row in focus, and bring it into view.
   * @param {number} index
   * @param {boolean} [closely] Centre it, and zoom in if the map shows everything.
   */
  goTo(index, closely = false) {
    const { state } = this;
    if (!state.shown) return;
    const projection = this.painter.projection();
    const target = [...state.shown.points.subarray(3 * index, 3 * index + 3)];
    const zoom = Math.max(projection.camera.zoom, closely ? NEAR_ZOOM : 0);
    const stays = !closely && projection.holds(projection.of(target));
    state.choose({
      row: state.contents.rowOf(index),
      ...(!stays && { camera: { ...projection.camera, target, zoom } }),
    });
  }

  get flat() {
    return this.state.shown?.layout.frame.flat ?? true;
  }

  /** @type {Target["turn"]} */
  turn(right, down) {
    this.state.aim(this.painter.projection().turned(right, down));
  }

  /** @type {Target["pan"]} */
  pan(right, down) {
    this.state.aim(this.painter.projection().panned(right, down));
  }

  /** @type {Target["zoom"]} */
  zoom(factor, at) {
    this.state.aim(this.painter.projection().zoomed(factor, at));
  }

  reset() {
    this.state.aim(null);
  }

  /**
   * @param {number[]} at
   * @param {number} [reach]
   */
  pointedAt(at, reach) {
    const { picture, labels } = this.painter;
    if (!picture || picture.flight) return { index: -1 };
    const { shown, projection, sizes } = picture;
    const label = labels.at(at);
    if (label) return label;
    const among = (/** @type {Uint8Array} */ rows) =>
      indexAt(projection, shown.points, rows, at[0], at[1], sizes.widths[0] / 2, reach);
    const selected = shown.selected ? among(shown.selected.mask) : -1; // these lie on top
    return {
      index: shown.style.emphasised[selected] ? selected : among(shown.style.emphasised),
      selection: undefined,
    };
  }

  /** @type {Target["hover"]} */
  hover(at) {
    const { painter, tooltip, state } = this;
    this.pointer = at;
    if (at) painter.allowUnpacking();
    const { index, selection } = at ? this.pointedAt(at) : { index: -1, selection: undefined };
    this.surface.classList.toggle("pointing", index >= 0 || Boolean(selection));
    if (index !== painter.hovered) {
      painter.hovered = index;
      painter.redraw("marks");
      if (index >= 0 && state.shown) fill(tooltip, ...this.rows.summary(index, state.shown));
    }
    tooltip.hidden = index < 0;
    if (!at || index < 0) return;
    const [width, height] = [this.surface.clientWidth, this.surface.clientHeight];
    const left = at[0] + 16 + tooltip.offsetWidth > width ? at[0] - 16 - tooltip.offsetWidth : at[0] + 16;
    const top = clamp(at[1] + 12, 0, height - tooltip.offsetHeight - 4);
    tooltip.style.translate = `${Math.max(0, left)}px ${Math.max(0, top)}px`;
  }

  /** @type {Target["pick"]} */
  pick(at, touch) {
    const middle = [this.surface.clientWidth / 2, this.surface.clientHeight / 2];
    const { index, selection } = this.pointedAt(at ?? middle, at ? (touch ? FINGER : undefined) : middle[0]);
    this.hover(null);
    this.state.choose(
      selection ? { selection } : { row: index < 0 ? null : this.state.contents.rowOf(index) },
    );
  }

  /** @type {Target["lasso"]} */
  lasso(loop, done) {
    const { painter, state } = this;
    painter.loop = done ? [] : loop;
    painter.redraw("marks");
    if (loop.length) this.hover(null);
    if (!done || loop.length < 3) return;
    const projection = painter.projection();
    const digits = Math.max(0, Math.ceil(Math.log10(projection.pixels)) + 1);
    const corners = loop.filter((_, at) => at % Math.ceil(loop.length / MOST_CORNERS) === 0);
    const seen = corners
      .flatMap((pixel) => projection.seenAt(pixel))
      .map((value) => Number(value.toFixed(digits)));
    const angles = [projection.camera.azimuth, projection.camera.elevation];
    state.choose({ selection: { kind: "lasso", loop: seen, angles, view: filterOf(state.view) } });
  }
}
