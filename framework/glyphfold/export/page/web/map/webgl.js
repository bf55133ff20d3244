/** Small helpers over WebGL 2. */

/** @typedef {Record<string, number | boolean | number[]>} Uniforms By name, without the shader's `u_`. */

export class Program {
  /**
   * @param {WebGL2RenderingContext} gl
   * @param {string} vertex
   * @param {string} fragment
   * @param {string[]} [defines]
   */
  constructor(gl, vertex, fragment, defines = []) {
    this.gl = gl;
    this.program = gl.createProgram();
    const header = ["#version 300 es", ...defines.map((name) => `#define ${name}`), "precision highp float;"];
    const shaders = [vertex, fragment].map((source, at) => {
      const shader = /** @type {WebGLShader} */ (gl.createShader(at ? gl.FRAGMENT_SHADER : gl.VERTEX_SHADER));
      gl.shaderSource(shader, header.join("\n") + source);
      gl.compileShader(shader);
      gl.attachShader(this.program, shader);
      return shader;
    });
    gl.linkProgram(this.program);
    if (!gl.getProgramParameter(this.program, gl.LINK_STATUS)) {
      const logs = [
        gl.getProgramInfoLog(this.program),
        ...shaders.map((shader) => gl.getShaderInfoLog(shader)),
      ];
      throw new Error(logs.join("\n"));
    }
    this.uniforms = Array.from(
      { length: gl.getProgramParameter(this.program, gl.ACTIVE_UNIFORMS) },
      (_, at) => {
        const { name, type } = /** @type {WebGLActiveInfo} */ (gl.getActiveUniform(this.program, at));
        return { name: name.slice(2), type, place: gl.getUniformLocation(this.program, name) };
      },
    );
  }

  /**
   * Make it the current program, and set those of these uniforms that it has.
   * @param {Uniforms} values
   */
  use(values) {
    const { gl } = this;
    gl.useProgram(this.program);
    for (const { name, type, place } of this.uniforms) {
      if (!(name in values)) continue;
      const numbers = [values[name]].flat().map(Number);
      if (type === gl.SAMPLER_2D) gl.uniform1iv(place, numbers);
      else if (type === gl.FLOAT) gl.uniform1fv(place, numbers);
      else if (type === gl.FLOAT_VEC2) gl.uniform2fv(place, numbers);
      else if (type === gl.FLOAT_VEC3) gl.uniform3fv(place, numbers);
      else if (type === gl.FLOAT_VEC4) gl.uniform4fv(place, numbers);
      else gl.uniformMatrix3x4fv(place, false, numbers);
    }
  }
}

/**
 * Make a texture, which stays bound to `unit`.
 * @param {WebGL2RenderingContext} gl
 * @param {number} unit
 * @param {number} filter
 */
export function texture(gl, unit, filter) {
  const made = gl.createTexture();
  gl.activeTexture(gl.TEXTURE0 + unit);
  gl.bindTexture(gl.TEXTURE_2D, made);
  for (const name of [gl.TEXTURE_MIN_FILTER, gl.TEXTURE_MAG_FILTER])
    gl.texParameteri(gl.TEXTURE_2D, name, filter);
  for (const name of [gl.TEXTURE_WRAP_S, gl.TEXTURE_WRAP_T])
    gl.texParameteri(gl.TEXTURE_2D, name, gl.CLAMP_TO_EDGE);
  return made;
}

/** A picture off the screen, which shaders read from the texture `unit`. */
export class Framebuffer {
  /**
   * @param {WebGL2RenderingContext} gl
   * @param {number} unit
   * @param {number} filter
   * @param {boolean} withDepth
   */
  constructor(gl, unit, filter, withDepth) {
    this.gl = gl;
    this.unit = unit;
    this.texture = texture(gl, unit, filter);
    this.depth = withDepth ? gl.createRenderbuffer() : null;
    this.buffer = gl.createFramebuffer();
    this.size = [0, 0];
  }

  /**
   * Draw into it from now on. A change of size empties it.
   * @param {number} width
   * @param {number} height
   */
  bind(width, height) {
    const { gl } = this;
    gl.bindFramebuffer(gl.FRAMEBUFFER, this.buffer);
    gl.viewport(0, 0, width, height);
    if (width === this.size[0] && height === this.size[1]) return;
    this.size = [width, height];
    gl.activeTexture(gl.TEXTURE0 + this.unit);
    gl.texImage2D(gl.TEXTURE_2D, 0, gl.RGBA8, width, height, 0, gl.RGBA, gl.UNSIGNED_BYTE, null);
    gl.framebufferTexture2D(gl.FRAMEBUFFER, gl.COLOR_ATTACHMENT0, gl.TEXTURE_2D, this.texture, 0);
    if (!this.depth) return;
    gl.bindRenderbuffer(gl.RENDERBUFFER, this.depth);
    gl.renderbufferStorage(gl.RENDERBUFFER, gl.DEPTH_COMPONENT24, width, height);
    gl.framebufferRenderbuffer(gl.FRAMEBUFFER, gl.DEPTH_ATTACHMENT, gl.RENDERBUFFER, this.depth);
  }
}
