/** The entry of the file that `export` writes. The view lives in the address's fragment. */

/** @import { Manifest } from "./types.js" */
import { explorer } from "./app.js";
import { Contents } from "./data/contents.js";
import { fromBase64 } from "./data/unpack.js";
import { fromFragment, toFragment } from "./fragment.js";

const SETTLING_MS = 200;

/** @param {string} id */
function textOf(id) {
  return document.getElementById(id)?.textContent ?? "";
}

/** @type {Manifest} */
const manifest = JSON.parse(textOf("manifest"));
const contents = new Contents(manifest, (id) => fromBase64(textOf(id)));
const darkness = matchMedia("(prefers-color-scheme: dark)");
const host = { prefersDark: () => darkness.matches, still: document.querySelector("img") };
const { root, state, shortcut } = explorer(contents, fromFragment(location.hash, manifest), host);
document.querySelector("main")?.replaceChildren(root);

let waiting = 0;
/** Browsers limit how often the address may change, so it waits for the view to settle. */
function remember() {
  clearTimeout(waiting);
  waiting = setTimeout(() => {
    const fragment = toFragment(state.view, manifest.view);
    if (fragment !== location.hash.slice(1)) history.replaceState(null, "", `#${fragment}`);
  }, SETTLING_MS);
}

state.listeners.push(remember);
state.cameraListeners.push(remember);
darkness.addEventListener("change", () => state.choose({}));
addEventListener("hashchange", () => state.choose(fromFragment(location.hash, manifest)));
addEventListener("keydown", shortcut);
