/** The title, the search box, the help, and the buttons that concern the whole page. */

/** @import { MapView } from "../map/map.js" */
import { element, fill, iconButton } from "../dom.js";
import { counted } from "../numbers.js";
import { savePicture } from "./snapshot.js";

const TYPING_MS = 250;
const HELP = [
  ["Turn in 3D, pan in 2D", "Drag, or arrow keys"],
  ["Pan in 3D", "Right-drag, two fingers, or Shift and arrow keys"],
  ["Zoom", "Wheel, pinch, or + and −"],
  ["Start again", "R"],
  ["See a row and its neighbours", "Click it; Enter takes the one in the middle"],
  ["Select rows", "Shift-drag a loop, or click a region's name"],
  ["Hide a class", "Click it in the legend; “only” shows it alone"],
  ["Next layout, errors only", "N, E"],
  ["Search, clear", "/, Esc"],
];

/** @param {MapView} map */
export function header(map) {
  const { state } = map;
  const { title, subtitle } = state.contents.manifest;
  const lines = HELP.map(([what, how]) =>
    element("div", {}, element("dt", {}, what), element("dd", {}, how)),
  );
  const help = element("div", { class: "help", hidden: true }, element("dl", {}, ...lines));
  const helpButton = iconButton("help", "How to use this page", () => {
    help.hidden = !help.hidden;
    helpButton.setAttribute("aria-expanded", String(!help.hidden));
  });
  helpButton.setAttribute("aria-expanded", "false");
  helpButton.addEventListener("blur", () => help.hidden || help.matches(":hover") || helpButton.click());
  const flip = () => state.choose({ theme: state.shown?.mode === "dark" ? "light" : "dark" });
  return element(
    "header",
    {},
    element(
      "div",
      { class: "title" },
      element("h1", { title }, title),
      subtitle && element("p", {}, subtitle),
    ),
    searchBox(map),
    iconButton("save", "Save the view as PNG", () => savePicture(map)),
    iconButton("theme", "Switch between light and dark", flip),
    helpButton,
    help,
  );
}

/** @param {MapView} map */
function searchBox(map) {
  const { state } = map;
  const worded = state.contents.manifest.columns.some(({ kind }) => kind === "texts");
  const status = element("output", {});
  let waiting = 0;

  async function find() {
    clearTimeout(waiting);
    const text = box.value.trim();
    if (!text && state.view.selection?.kind !== "search") return;
    await state.choose({ selection: text ? { kind: "search", text } : null, row: null });
    const found = state.shown?.selected?.indices;
    if (text && found?.length === 1) map.goTo(found[0]);
  }

  const box = element("input", {
    type: "search",
    placeholder: worded ? "Search names and text" : "Find a row by number",
    "aria-label": "Search",
    input: () => {
      clearTimeout(waiting);
      waiting = setTimeout(find, TYPING_MS);
    },
    keydown: (/** @type {KeyboardEvent} */ event) => event.key === "Enter" && find(),
  });
  state.watch(
    ({ view }) => [view.selection],
    ({ view: { selection }, selected }) => {
      const text = selection?.kind === "search" ? selection.text : "";
      if (!box.matches(":focus")) box.value = text;
      fill(status, text && (selected ? counted(selected.indices.length) : "no match"));
    },
  );
  return element("div", { class: "search", role: "search" }, box, status);
}
