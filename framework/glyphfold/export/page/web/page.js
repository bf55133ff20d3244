/** The entry of the file that `export` writes. The view lives in the address's fragment. */

/** @import { Manifest } from "./types.js" */
import { explorer } from "./app.js";
import { Contents } from "./data/contents.js";
import { fromBase64 } from "./data/unpack.js";
import { element } from "./dom.js";
import { fromFragment, toFragment } from "./fragment.js";

const SETTLING_MS = 200;
const CUT_SHORT = "The end of this file is missing. Download it again, or ask its sender for a new copy.";

/**
 * This script comes before the arrays in the file, so that it can draw while later ones are still being read.
 * @param {string} id
 */
async function packedBytes(id) {
  while (!document.getElementById(id)?.nextSibling && document.readyState === "loading") {
    await new Promise((resume) => setTimeout(resume));
  }
  const array = document.getElementById(id);
  if (!array?.nextSibling) {
    document.body.replaceChildren(element("p", { class: "opening", role: "alert" }, CUT_SHORT));
    await new Promise(() => {}); // nothing more can be done
  }
  return fromBase64(array?.textContent ?? "");
}

/** @type {Manifest} */
const manifest = JSON.parse(document.getElementById("manifest")?.textContent ?? "");
const contents = new Contents(manifest, packedBytes);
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
