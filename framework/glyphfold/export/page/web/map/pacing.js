/**
 * How much to draw in each frame. While the view moves, a frame holds as large a fair sample of the rows as
 * fits in its time. At rest, the finished picture fills in.
 */

/** @import { GlyphRenderer, Picture } from "./glyphs.js" */
import { clamp } from "../numbers.js";

const FRAME_MS = 20;
const INSTALMENT_MS = 40;
const REST_MS = 120;
const FEWEST = 10_000;

export class Pacer {
  /**
   * @param {GlyphRenderer} renderer
   * @param {number} rows
   */
  constructor(renderer, rows) {
    this.renderer = renderer;
    this.rows = rows;
    this.draftRows = 5 * FEWEST;
    this.instalment = 2 * FEWEST;
    /** How many rows the finished picture has, and how many the screen shows. */
    this.drawn = 0;
    this.onScreen = 0;
    this.changedAt = 0;
    this.warm = false;
    this.spent = Infinity;
    /** The last finished picture took less than a frame, so no draft is needed. */
    this.quick = false;
  }

  get finished() {
    return this.drawn === this.rows;
  }

  /**
   * Show a picture that differs from the last.
   * @param {Picture} picture
   */
  begin(picture) {
    [this.drawn, this.spent] = [0, 0];
    if (this.quick) return this.complete(picture);
    this.onScreen = Math.min(this.draftRows, this.rows);
    const draft = () => this.renderer.draft(picture, this.onScreen);
    // The first draft waits for its shader to compile, which tells nothing, and can go on beside other work.
    if (this.changedAt) this.draftRows = adjusted(this.onScreen, FRAME_MS / this.timed(draft));
    else draft();
    this.changedAt = performance.now();
  }

  /**
   * Go on with the picture, once the view has come to rest.
   * @param {Picture} picture
   */
  advance(picture) {
    if (!this.warm) {
      this.renderer.wait(); // the rest begins when the first draft is there to be seen
      [this.warm, this.changedAt] = [true, performance.now()];
    }
    if (performance.now() - this.changedAt < REST_MS) return;
    const [start, stop] = [this.drawn, Math.min(this.drawn + this.instalment, this.rows)];
    const took = this.timed(() => this.renderer.add(picture, start, stop));
    if (stop < this.rows) this.instalment = adjusted(stop - start, INSTALMENT_MS / took);
    this.drawn = stop;
    if (this.finished || stop >= 3 * this.onScreen) this.show(picture);
  }

  /**
   * Draw a finished picture at once.
   * @param {Picture} picture
   */
  complete(picture) {
    this.timed(() => this.renderer.add(picture, 0, this.rows));
    this.drawn = this.rows;
    this.show(picture);
  }

  /** @param {Picture} picture */
  show(picture) {
    this.timed(() => this.renderer.show(picture));
    this.onScreen = this.drawn;
    this.quick = this.finished && this.spent < FRAME_MS;
  }

  /** @param {() => void} draw */
  timed(draw) {
    const start = performance.now();
    draw();
    this.renderer.wait();
    const took = Math.max(performance.now() - start, 1);
    this.spent += took;
    return took;
  }
}

/**
 * @param {number} rows
 * @param {number} factor
 */
function adjusted(rows, factor) {
  return Math.max(FEWEST, Math.round(rows * clamp(factor, 0.5, 2)));
}
