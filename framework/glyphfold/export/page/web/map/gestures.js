/** What the mouse, fingers and keys do on the map. Places are in CSS pixels from its top left corner. */

/**
 * @typedef {object} Target
 * @property {boolean} flat
 * @property {boolean} lassoing A plain drag draws a lasso.
 * @property {(right: number, down: number) => void} turn
 * @property {(right: number, down: number) => void} pan
 * @property {(factor: number, at?: number[]) => void} zoom
 * @property {(at: number[] | null) => void} hover
 * @property {(at: number[] | null, touch: boolean) => void} pick `null` is the middle.
 * @property {(loop: number[][], done: boolean) => void} lasso
 */

const STILL_A_CLICK = 4;
const ZOOM_PER_NOTCH = 1.25;
const KEY_STEP = 40;
/** @type {Record<string, number[]>} */
const ARROWS = { ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };

/**
 * @param {HTMLElement} surface
 * @param {Target} target
 */
export function listenForGestures(surface, target) {
  /** @type {Map<number, number[]>} */
  const pointers = new Map();
  /** @type {{kind: "turn" | "pan" | "lasso", begun: boolean, loop: number[][]} | null} */
  let drag = null;

  /** @param {MouseEvent} event */
  function place(event) {
    const box = surface.getBoundingClientRect();
    return [event.clientX - box.left, event.clientY - box.top];
  }

  /** @param {PointerEvent} event */
  function press(event) {
    surface.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, place(event));
    const primary = event.button === 0 && pointers.size === 1;
    const plain = primary && !target.flat ? "turn" : "pan";
    const kind = primary && (event.shiftKey || target.lassoing) ? "lasso" : plain;
    drag = { kind, begun: !primary, loop: [place(event)] };
    target.lasso([], false);
  }

  /** @param {PointerEvent} event */
  function move(event) {
    const [at, before] = [place(event), pointers.get(event.pointerId)];
    if (!drag || !before) return target.hover(at);
    const [right, down] = [at[0] - before[0], at[1] - before[1]];
    if (!drag.begun && Math.hypot(right, down) < STILL_A_CLICK) return;
    drag.begun = true;
    pointers.set(event.pointerId, at);
    const other = [...pointers.values()].find((point) => point !== at);
    if (other) {
      const apart = (/** @type {number[]} */ [x, y]) => Math.hypot(x - other[0], y - other[1]) || 1;
      target.pan(right / 2, down / 2);
      target.zoom(apart(at) / apart(before), [(at[0] + other[0]) / 2, (at[1] + other[1]) / 2]);
    } else if (drag.kind === "lasso") {
      drag.loop.push(at);
      target.lasso(drag.loop, false);
    } else {
      target[drag.kind](right, down);
    }
  }

  /** @param {PointerEvent} event */
  function release(event) {
    pointers.delete(event.pointerId);
    if (!drag || pointers.size) return;
    const finished = event.type === "pointerup";
    if (!drag.begun && finished) target.pick(place(event), event.pointerType === "touch");
    else if (drag.kind === "lasso") target.lasso(finished ? drag.loop : [], true);
    drag = null;
  }

  /** @param {WheelEvent} event */
  function wheel(event) {
    event.preventDefault();
    const perNotch = event.deltaMode ? 3 : event.ctrlKey ? 25 : 100; // a touchpad's pinch holds Ctrl
    target.zoom(ZOOM_PER_NOTCH ** Math.max(-5, Math.min(5, -event.deltaY / perNotch)), place(event));
  }

  /** @param {KeyboardEvent} event */
  function key(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.key in ARROWS) {
      const [right, down] = ARROWS[event.key].map((sign) => sign * KEY_STEP);
      if (target.flat || event.shiftKey) target.pan(right, down);
      else target.turn(-right / 2, -down / 2);
    } else if (event.key === "+" || event.key === "=") target.zoom(ZOOM_PER_NOTCH);
    else if (event.key === "-" || event.key === "_") target.zoom(1 / ZOOM_PER_NOTCH);
    else if (event.key === "Enter") target.pick(null, false);
    else return;
    event.preventDefault();
  }

  surface.addEventListener("pointerdown", press);
  surface.addEventListener("pointermove", move);
  surface.addEventListener("pointerup", release);
  surface.addEventListener("pointercancel", release);
  surface.addEventListener("pointerleave", () => target.hover(null));
  surface.addEventListener("wheel", wheel, { passive: false });
  surface.addEventListener("keydown", key);
  surface.addEventListener("contextmenu", (event) => {
    event.preventDefault();
    event.stopPropagation(); // or JupyterLab opens its own menu
  });
}
