/** Reading the arrays that `packing.py` packed. */

/** @import { Packed } from "../types.js" */

/** @typedef {Uint8Array | Uint16Array | Uint32Array | Float32Array | Float64Array} Numbers */
/** @typedef {(id: string) => Promise<Uint8Array<ArrayBuffer>>} Source The packed bytes of an array. */

const TYPES = {
  uint8: Uint8Array,
  uint16: Uint16Array,
  uint32: Uint32Array,
  float32: Float32Array,
  float64: Float64Array,
};

/** Unpacks each array once, when it is first needed. */
export class Arrays {
  /** @param {Source} source */
  constructor(source) {
    this.source = source;
    /** @type {Map<string, Promise<any>>} */
    this.unpacked = new Map();
  }

  /**
   * @param {Packed} packed
   * @returns {Promise<Numbers>}
   */
  numbers(packed) {
    return this.once(packed, (bytes) => {
      const Type = TYPES[/** @type {keyof typeof TYPES} */ (packed.type)];
      return new Type((packed.deflated ? interleaved(bytes, Type.BYTES_PER_ELEMENT) : bytes).buffer);
    });
  }

  /**
   * @param {Packed} packed
   * @returns {Promise<string[]>}
   */
  texts(packed) {
    return this.once(packed, (bytes) =>
      new TextDecoder("utf-8", { ignoreBOM: true }).decode(bytes).split("\0"),
    );
  }

  /**
   * @param {Packed} packed
   * @returns {Promise<ImageBitmap>}
   */
  image(packed) {
    return this.once(packed, (bytes) => createImageBitmap(new Blob([bytes])));
  }

  /**
   * @param {Packed} packed
   * @param {(bytes: Uint8Array<ArrayBuffer>) => unknown} convert
   * @returns {Promise<any>}
   */
  once(packed, convert) {
    let result = this.unpacked.get(packed.id);
    if (!result) {
      const bytes = this.source(packed.id);
      result = (packed.deflated ? bytes.then(inflated) : bytes).then(convert);
      this.unpacked.set(packed.id, result);
    }
    return result;
  }
}

/** @param {string} text */
export function fromBase64(text) {
  const letters = atob(text);
  const bytes = new Uint8Array(letters.length);
  for (let at = 0; at < bytes.length; at++) bytes[at] = letters.charCodeAt(at);
  return bytes;
}

/** @param {Uint8Array<ArrayBuffer>} bytes */
async function inflated(bytes) {
  const stream = new Response(bytes).body?.pipeThrough(new DecompressionStream("deflate-raw"));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}

/**
 * Numbers were deflated with all their first bytes together, then all their second bytes, and so on.
 * @param {Uint8Array<ArrayBuffer>} planes
 * @param {number} width Bytes to a number.
 */
function interleaved(planes, width) {
  if (width === 1) return planes;
  const bytes = new Uint8Array(planes.length);
  const count = planes.length / width;
  for (let plane = 0; plane < width; plane++) {
    for (let at = 0; at < count; at++) bytes[at * width + plane] = planes[plane * count + at];
  }
  return bytes;
}
