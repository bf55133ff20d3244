/** The map's stacked canvases, and the loop that draws what has changed. */

import { cleared, element } from "../dom.js";
/** @import { Picture } from "./glyphs.js" */
/** @import { Neighborhood } from "./marks.js" */
/** @import { State } from "../state.js" */
/** @import { Numbers } from "../data/unpack.js" */
import { Projection } from "./camera.js";
import { GlyphRenderer } from "./glyphs.js";
import { drawDensities, drawGuides } from "./guides.js";
import { Labels } from "./labels.js";
import { drawLinks, drawLoop, markNeighbors, ringRow } from "./marks.js";
import { Pacer } from "./pacing.js";

const FLIGHT_MS = 700;
const LINKS_WHILE_MOVING = 2000;

export class Painter {
  /**
   * @param {State} state
   * @param {HTMLElement} surface Its `data-drawn` is "part" while the picture fills in, then "all".
   * @param {(problem: string) => void} report Hears why nothing can be drawn; and "" when it can again.
   */
  constructor(state, surface, report) {
    this.state = state;
    this.surface = surface;
    this.report = report;
    this.under = element("canvas");
    this.glyphs = element("canvas");
    this.over = element("canvas");
    this.marks = element("canvas");
    surface.append(this.under, this.glyphs, this.over, this.marks);
    this.labels = new Labels(state.contents.manifest.glyphs);
    /** @type {Pacer | null} */
    this.pacer = null;
    /** @type {Picture | null} The one on the screen. */
    this.picture = null;
    /** @type {{points: Float32Array, projection: Projection, began?: number} | null} */
    this.flight = null;
    /** @type {Numbers | null} */
    this.links = null;
    /** @type {Neighborhood | null} */
    this.neighborhood = null;
    /** @type {number[][]} */
    this.loop = [];
    this.hovered = -1;
    this.stale = { glyphs: true, labels: true, marks: true };
    this.requested = 0;
    /** Something that is to be drawn has not been unpacked yet. */
    this.unpacking = false;
    this.allowUnpacking = () => {};
    /** Texts wait until the first picture is under way, or something needs them. */
    this.unpackingAllowed = new Promise((resolve) => {
      this.allowUnpacking = () => setTimeout(resolve);
    });
    this.glyphs.addEventListener("webglcontextlost", (event) => {
      event.preventDefault(); // asks the browser to restore it
      this.stop("The browser took the graphics away from this page, so this is a still. Reload to explore.");
    });
    this.glyphs.addEventListener("webglcontextrestored", () => this.start());
  }

  async start() {
    const { manifest, arrays } = this.state.contents;
    this.gl = this.glyphs.getContext("webgl2", { antialias: false });
    if (!this.gl) return this.stop("This browser has no WebGL 2, or has it turned off, so this is a still.");
    const renderer = new GlyphRenderer(this.gl, manifest.glyphs);
    renderer.early = await arrays.numbers(manifest.early);
    this.pacer = new Pacer(renderer, manifest.rows);
    this.report("");
    this.redraw("glyphs");
  }

  /** @param {string} problem */
  stop(problem) {
    [this.pacer, this.picture] = [null, null];
    this.report(problem);
    this.allowUnpacking();
  }

  /** Give the graphics back: a browser allows only a few such canvases at once. */
  close() {
    cancelAnimationFrame(this.requested);
    this.gl?.getExtension("WEBGL_lose_context")?.loseContext();
  }

  /** @param {"glyphs" | "labels" | "marks"} layer It is drawn in the next frame, with the layers over it. */
  redraw(layer) {
    this.stale[layer] = true;
    if (layer !== "marks" && this.surface.dataset.drawn) this.surface.dataset.drawn = "part";
    this.requested ||= requestAnimationFrame(() => this.frame());
  }

  /** Move the rows from where they are now to the layout that is drawn next. */
  fly() {
    if (!this.picture || matchMedia("(prefers-reduced-motion: reduce)").matches) return;
    this.flight = { points: this.picture.shown.points, projection: this.picture.projection };
  }

  /** The projection of the camera as it is now, which may be ahead of the screen. */
  projection() {
    const { shown, view } = this.state;
    const camera = shown?.view.layout === view.layout ? view.camera : this.picture?.projection.camera;
    const layout = shown?.layout ?? this.state.contents.layout(view.layout);
    return new Projection(layout, camera ?? null, this.surface.clientWidth, this.surface.clientHeight);
  }

  frame() {
    this.requested = 0;
    const { pacer, stale } = this;
    if (!pacer || !this.state.shown || !this.surface.clientWidth || !this.surface.clientHeight) return;
    if (stale.glyphs || !this.picture) this.picture = this.nextPicture(Math.min(devicePixelRatio, 2));
    const { picture } = this;
    const resting = !stale.glyphs && !pacer.finished;
    try {
      if (stale.glyphs) pacer.begin(picture);
      else if (resting) pacer.advance(picture);
    } catch (error) {
      return this.stop(`The browser's graphics failed, so this is a still. ${error}`);
    }
    if (stale.glyphs || stale.labels || (resting && pacer.finished)) this.drawLabels(picture, pacer.finished);
    if (stale.glyphs || stale.marks || stale.labels) this.drawMarks(picture);
    this.stale = { glyphs: Boolean(picture.flight), labels: false, marks: false };
    const finished = pacer.finished && !picture.flight;
    this.surface.dataset.drawn = finished && !this.unpacking ? "all" : "part";
    if (pacer.drawn || picture.shown.view.pictures) this.allowUnpacking();
    if (!finished) this.requested ||= requestAnimationFrame(() => this.frame());
  }

  /**
   * @param {number} ratio
   * @returns {Picture}
   */
  nextPicture(ratio) {
    const shown = /** @type {NonNullable<State["shown"]>} */ (this.state.shown);
    const projection = this.projection();
    const size = [projection.width, projection.height].map((side) => Math.round(side * ratio));
    if (size[0] !== this.glyphs.width || size[1] !== this.glyphs.height)
      [this.glyphs.width, this.glyphs.height] = size;
    if (this.flight) this.flight.began ??= performance.now();
    const time = (performance.now() - (this.flight?.began ?? 0)) / FLIGHT_MS;
    if (time >= 1) this.flight = null;
    const flight = this.flight && { ...this.flight, moved: time * time * (3 - 2 * time) };
    return { shown, projection, sizes: projection.sizes(shown.sizing), ratio, flight };
  }

  /**
   * @param {Picture} picture
   * @param {boolean} atRest
   */
  drawLabels(picture, atRest) {
    const { projection, ratio, shown } = picture;
    const [under, over] = [this.under, this.over].map((one) =>
      cleared(one, projection.width, projection.height, ratio),
    );
    this.under.hidden = projection.frame.guides !== "grid" && !this.links; // an empty layer slows each frame
    if (picture.flight) return;
    drawGuides(under, over, projection, shown.theme);
    if (projection.frame.axes.length === 1 && !this.under.hidden) drawDensities(under, picture);
    if (this.links) drawLinks(under, picture, this.links, atRest ? Infinity : LINKS_WHILE_MOVING);
    this.labels.draw(over, picture, atRest || !this.labels.chosen.length);
  }

  /** @param {Picture} picture */
  drawMarks(picture) {
    const pen = cleared(this.marks, picture.projection.width, picture.projection.height, picture.ratio);
    this.marks.hidden = !this.neighborhood && this.hovered < 0 && !this.loop.length;
    if (picture.flight) return;
    if (this.neighborhood) markNeighbors(pen, picture, this.neighborhood);
    for (const index of [this.neighborhood?.index ?? -1, this.hovered].filter((index) => index >= 0)) {
      ringRow(
        pen,
        picture,
        index,
        this.labels.targets.some((target) => target.index === index),
      );
    }
    if (this.loop.length > 1) drawLoop(pen, picture, this.loop);
  }

  /**
   * Draw the finished picture on another canvas, at `ratio` pixels to a CSS pixel.
   * @param {CanvasRenderingContext2D} pen
   * @param {number[]} corner
   * @param {number} ratio
   */
  copyTo(pen, [left, top], ratio) {
    [this.flight, this.hovered] = [null, -1];
    const picture = this.nextPicture(ratio);
    this.pacer?.complete(picture);
    this.drawLabels(picture, true);
    this.drawMarks(picture);
    for (const layer of [this.under, this.glyphs, this.over, this.marks]) {
      pen.drawImage(layer, left, top, picture.projection.width, picture.projection.height);
    }
    this.redraw("glyphs");
  }
}
