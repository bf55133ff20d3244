/** The entry of the notebook's widget. The view goes both ways between it and `viewer/notebook.py`. */

/** @import { Manifest, View } from "./types.js" */
import { explorer } from "./app.js";
import { Contents } from "./data/contents.js";
import { bitsOf } from "./data/selecting.js";
import { element } from "./dom.js";
import { same } from "./state.js";

/**
 * The part of anywidget's model that is used.
 * @typedef {object} Model
 * @property {(name: string) => any} get
 * @property {(name: string, value: unknown) => void} set
 * @property {() => void} save_changes
 * @property {(message: unknown) => void} send
 * @property {(event: string, listener: (message: any) => void) => void} on
 * @property {(event: string, listener: (message: any) => void) => void} off
 */

const SETTLING_MS = 150;

/** JupyterLab and VS Code mark their theme on the body. */
function prefersDark() {
  const { dataset, classList } = document.body;
  return dataset.jpThemeLight === "false" || classList.contains("vscode-dark");
}

/**
 * Show the page that the model holds now.
 * @param {Model} model
 * @param {ShadowRoot} shadow
 */
function mount(model, shadow) {
  /** @type {{manifest: string, arrays: Record<string, DataView>, still: string}} */
  const page = model.get("_page");
  /** @type {Manifest} */
  const manifest = JSON.parse(page.manifest);
  const contents = new Contents(manifest, async (id) => {
    const { buffer, byteOffset, byteLength } = page.arrays[id];
    return new Uint8Array(buffer, byteOffset, byteLength).slice();
  });
  if (!manifest.neighbors) contents.neighbors = (index) => askForNeighbors(model, contents, index);
  const still = element("img", { src: `data:image/png;base64,${page.still}`, alt: "A still of the map" });
  const mounted = explorer(contents, model.get("_view").view, { prefersDark, still, requestColor });
  const { state } = mounted;
  /** What Python last heard of the selection. */
  let told = { selection: state.view.selection, bits: model.get("_view").bits };
  let waiting = 0;

  /** @param {string} color */
  function requestColor(color) {
    model.set("_view", { view: { ...state.view, color }, bits: told.bits });
    model.save_changes();
  }

  function tell() {
    clearTimeout(waiting);
    const { view, shown } = state;
    if (!shown || shown.view.selection !== view.selection || same(view, model.get("_view").view)) return;
    if (!same(told.selection, view.selection))
      told = { selection: view.selection, bits: shown.selected && bitsOf(shown.selected) };
    model.set("_view", { view, bits: told.bits });
    model.save_changes();
  }

  function listen() {
    /** @type {{view: View, bits: string | null}} */
    const { view, bits } = model.get("_view");
    const held = manifest.colorings.some(({ name }) => name === view.color);
    told = { selection: view.selection, bits };
    if (held && !same(view, state.view)) state.choose(view);
  }

  state.listeners.push(tell);
  state.cameraListeners.push(() => {
    clearTimeout(waiting);
    waiting = setTimeout(tell, SETTLING_MS);
  });
  model.on("change:_view", listen);
  const theming = new MutationObserver(
    () => state.shown?.mode === (prefersDark() ? "dark" : "light") || state.choose({}),
  );
  theming.observe(document.body, { attributeFilter: ["data-jp-theme-light", "class"] });
  mounted.root.addEventListener("keydown", mounted.shortcut);
  shadow.replaceChildren(element("style", {}, model.get("_styles")), mounted.root);
  return () => {
    clearTimeout(waiting);
    // A view that is still being unpacked must not be told to Python later, over the next page's.
    state.listeners.length = 0;
    model.off("change:_view", listen);
    theming.disconnect();
    mounted.close();
  };
}

/**
 * Where there are too many rows to hold every row's neighbours, the kernel finds those of one.
 * @param {Model} model
 * @param {Contents} contents
 * @param {number} index
 * @returns {Promise<number[]>}
 */
function askForNeighbors(model, contents, index) {
  const row = contents.rowOf(index);
  return new Promise((answer) => {
    /** @param {{row: number, near: number[]}} message */
    function hear(message) {
      if (message.row !== row) return;
      model.off("msg:custom", hear);
      answer(message.near.map((other) => contents.indexOf(other)).filter((other) => other >= 0));
    }
    model.on("msg:custom", hear);
    model.send({ row });
  });
}

/** @param {{model: Model, el: HTMLElement}} widget */
export function render({ model, el }) {
  // A shadow root keeps the notebook's styles out, and the attribute its keyboard shortcuts.
  const host = element("div", { "data-lm-suppress-shortcuts": "true" });
  Object.assign(host.style, { height: `${model.get("_height")}px`, border: "1px solid #8884" });
  host.addEventListener("keydown", (event) => event.stopPropagation());
  el.append(host);
  const shadow = host.attachShadow({ mode: "open" });
  let unmount = mount(model, shadow);
  model.on("change:_page", () => {
    unmount();
    unmount = mount(model, shadow);
  });
  return () => unmount();
}
