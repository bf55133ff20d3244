/** Drawing the rows with WebGL: a quick draft straight to the screen, or the finished picture in instalments. */

import { glyphBytes } from "../data/style.js";
/** @import { Projection } from "./camera.js" */
/** @import { Shown } from "../state.js" */
/** @import { Glyphs, Sizes } from "../types.js" */
/** @import { Numbers } from "../data/unpack.js" */
import { BLUR_FRAGMENT, COVER_VERTEX, FINISH_FRAGMENT, GLYPH_FRAGMENT, GLYPH_VERTEX } from "./shaders.js";
import { distanceFields, FIELD_SIDE } from "./shapes.js";
import { Framebuffer, Program, texture } from "./webgl.js";

/**
 * All that decides one picture.
 * @typedef {object} Picture
 * @property {Shown} shown
 * @property {Projection} projection
 * @property {Sizes} sizes
 * @property {number} ratio Device pixels to a CSS pixel.
 * @property {{points: Float32Array, projection: Projection, moved: number} | null} flight Where rows come from.
 */

const UNITS = { fields: 0, picture: 1, blurred: 2 };
const MOST_SELECTED_EARLY = 5000;
const DUST_ROWS = 500_000;

export class GlyphRenderer {
  /**
   * @param {WebGL2RenderingContext} gl
   * @param {Glyphs} glyphs
   */
  constructor(gl, glyphs) {
    this.gl = gl;
    this.glyphs = glyphs;
    /** @type {Numbers} The indices to draw before all others. */
    this.early = new Uint32Array();
    /** @type {Map<string, Program>} */
    this.programs = new Map();
    this.buffers = Array.from({ length: 5 }, () => gl.createBuffer());
    /** @type {unknown[]} What each attribute's buffer was filled from. */
    this.uploaded = [];
    this.first = 0;
    this.picture = new Framebuffer(gl, UNITS.picture, gl.NEAREST, true);
    this.blurred = new Framebuffer(gl, UNITS.blurred, gl.LINEAR, false);
    gl.bindBuffer(gl.ELEMENT_ARRAY_BUFFER, gl.createBuffer());
    texture(gl, UNITS.fields, gl.LINEAR);
    const [width, fields] = [FIELD_SIDE * glyphs.shapes.length, distanceFields(glyphs.shapes)];
    gl.texImage2D(gl.TEXTURE_2D, 0, gl.R8, width, FIELD_SIDE, 0, gl.RED, gl.UNSIGNED_BYTE, fields);
  }

  /**
   * The first `count` rows on the screen, without smooth edges or shading.
   * @param {Picture} picture
   * @param {number} count
   */
  draft(picture, count) {
    const { gl } = this;
    gl.bindFramebuffer(gl.FRAMEBUFFER, null);
    gl.viewport(0, 0, gl.drawingBufferWidth, gl.drawingBufferHeight);
    this.drawRows(picture, 0, count, picture.ratio, ["DIRECT"]);
  }

  /**
   * Add rows to the finished picture, off the screen. It begins again when `start` is 0.
   * @param {Picture} picture
   * @param {number} start
   * @param {number} stop
   */
  add(picture, start, stop) {
    const samples = this.samples(picture);
    this.picture.bind(this.gl.drawingBufferWidth * samples, this.gl.drawingBufferHeight * samples);
    this.drawRows(picture, start, stop, picture.ratio * samples, []);
  }

  /**
   * Put on the screen what `add` has drawn so far.
   * @param {Picture} picture
   */
  show(picture) {
    const { gl } = this;
    const { shown, projection, sizes } = picture;
    const { width, height } = projection;
    const strength = shown.style.shading * sizes.crowding;
    const reach = 6 + sizes.widths[0];
    const step = reach / 2;
    gl.disable(gl.DEPTH_TEST);
    this.blurred.bind(Math.ceil(width / step), Math.ceil(height / step));
    if (strength) {
      this.program(BLUR_FRAGMENT).use({ ...UNITS, reach: [reach / width, reach / height] });
      gl.drawArrays(gl.TRIANGLES, 0, 3);
    }
    gl.bindFramebuffer(gl.FRAMEBUFFER, null);
    gl.viewport(0, 0, gl.drawingBufferWidth, gl.drawingBufferHeight);
    this.program(FINISH_FRAGMENT).use({
      ...UNITS,
      samples: this.samples(picture),
      strength,
      darkest: shown.style.darkest,
      flat: projection.frame.flat,
      dark: shown.mode === "dark",
      step: [reach / width, reach / height, reach / Math.min(width, height), 0],
    });
    gl.drawArrays(gl.TRIANGLES, 0, 3);
  }

  /** Wait until all is drawn, so that it can be timed and no work queues up behind the pointer. */
  wait() {
    this.gl.readPixels(0, 0, 1, 1, this.gl.RGBA, this.gl.UNSIGNED_BYTE, new Uint8Array(4));
  }

  /**
   * Samples to a pixel's side. A fine screen, and dots of a pixel or two, have no edges to smooth.
   * @param {Picture} picture
   */
  samples({ shown, sizes, ratio }) {
    const dust = shown.style.shown.length >= DUST_ROWS && this.widest(shown, sizes) < 2.5;
    const large = Math.max(this.gl.drawingBufferWidth, this.gl.drawingBufferHeight) > 2048;
    return dust || large || ratio >= 2 ? 1 : 2;
  }

  /**
   * @param {Shown} shown
   * @param {Sizes} sizes
   */
  widest(shown, sizes) {
    return Math.max(...sizes.widths) * (shown.style.keys.size ? this.glyphs.sizes[1] : 1);
  }

  /**
   * @param {Picture} picture
   * @param {number} start
   * @param {number} stop
   * @param {number} scale Samples to a CSS pixel.
   * @param {string[]} defines
   */
  drawRows({ shown, projection, sizes, flight }, start, stop, scale, defines) {
    const { gl, glyphs } = this;
    const { style, theme } = shown;
    const dots = this.widest(shown, sizes) < glyphs.smallestShape;
    const program = this.program(GLYPH_FRAGMENT, dots ? defines : [...defines, "SHAPES"]);
    this.upload(shown, flight?.points);
    program.use({
      ...UNITS,
      view: toClip(projection),
      former_view: toClip(flight?.projection ?? projection),
      moved: flight?.moved ?? 1,
      flat: projection.frame.flat,
      rows: style.shown.length,
      selecting: Boolean(shown.selected),
      fog: style.fog,
      rim_shade: glyphs.rimShade,
      faded: channels(theme.faded),
      circle: glyphs.circleRadius,
      shapes: glyphs.shapes.length,
      widths: sizes.widths.map((width) => (dots ? Math.round(width * scale) : width * scale)),
      rims: sizes.rims.map((rim) => rim * scale),
      sizes: style.keys.size ? glyphs.sizes : [1, 1],
      paper: channels(theme.paper),
      ink: channels(theme.ink),
      early: true,
    });
    gl.enable(gl.DEPTH_TEST);
    if (start === 0) {
      gl.clear(gl.COLOR_BUFFER_BIT | gl.DEPTH_BUFFER_BIT);
      gl.drawElements(gl.POINTS, this.first, gl.UNSIGNED_INT, 0);
    }
    program.use({ early: false });
    gl.drawArrays(gl.POINTS, start, stop - start);
  }

  /**
   * Send to the GPU whatever has changed.
   * @param {Shown} shown
   * @param {Float32Array | undefined} former
   */
  upload({ points, style, selected }, former) {
    const { gl, uploaded } = this;
    if (uploaded[0] !== points) this.setAttribute(0, points, 3);
    if (uploaded[1] !== former) this.setAttribute(1, former, 3);
    if (uploaded[2] !== style) {
      const { fills, rings } = glyphBytes(style);
      this.setAttribute(2, fills, 4);
      this.setAttribute(3, style.ringed || style.keys.size ? rings : undefined, 4);
    }
    if (uploaded[3] !== selected) {
      this.setAttribute(4, selected?.mask, 1);
      const few = selected && selected.indices.length <= MOST_SELECTED_EARLY ? selected.indices : [];
      const first = Uint32Array.of(...this.early, ...few);
      gl.bufferData(gl.ELEMENT_ARRAY_BUFFER, first, gl.STATIC_DRAW);
      this.first = first.length;
    }
    this.uploaded = [points, former, style, selected];
  }

  /**
   * @param {number} place
   * @param {Float32Array | Uint8Array | undefined} values
   * @param {number} width
   */
  setAttribute(place, values, width) {
    const { gl } = this;
    gl.bindBuffer(gl.ARRAY_BUFFER, this.buffers[place]);
    gl.bufferData(gl.ARRAY_BUFFER, values ?? new Uint8Array(), gl.STATIC_DRAW);
    gl.vertexAttribPointer(
      place,
      width,
      values instanceof Float32Array ? gl.FLOAT : gl.UNSIGNED_BYTE,
      true,
      0,
      0,
    );
    if (values) gl.enableVertexAttribArray(place);
    else gl.disableVertexAttribArray(place);
  }

  /**
   * Each is compiled when it is first used.
   * @param {string} fragment
   * @param {string[]} [defines]
   */
  program(fragment, defines = []) {
    const key = defines.join() + fragment;
    const vertex = fragment === GLYPH_FRAGMENT ? GLYPH_VERTEX : COVER_VERTEX;
    const program = this.programs.get(key) ?? new Program(this.gl, vertex, fragment, defines);
    this.programs.set(key, program);
    return program;
  }
}

/** @param {Projection} projection */
function toClip({ matrix, width, height }) {
  const clip = matrix.map((value, at) => value * [2 / width, -2 / height, 1][at >> 2]);
  clip[3] -= 1;
  clip[7] += 1;
  return clip;
}

/** @param {string} color Such as "#1c2026". */
function channels(color) {
  return [1, 3, 5].map((at) => Number.parseInt(color.slice(at, at + 2), 16) / 255);
}
