/** The whole explorer, put together from its parts. The page and the notebook's widget each mount one. */

import { button, element, fill } from "./dom.js";
import { MapView } from "./map/map.js";
import { counted } from "./numbers.js";
/** @import { Contents } from "./data/contents.js" */
/** @import { View } from "./types.js" */
import { cardPanel } from "./panels/card.js";
import { doubtsPanel, errorsPanel } from "./panels/errors.js";
import { header } from "./panels/header.js";
import { caption, layoutsPanel } from "./panels/layouts.js";
import { legendPanel } from "./panels/legend.js";
import { RowViews } from "./panels/rows.js";
import { selectionPanel } from "./panels/selection.js";
import { tabbed } from "./panels/tabs.js";
import { State } from "./state.js";

/**
 * @typedef {object} Host
 * @property {() => boolean} prefersDark
 * @property {HTMLImageElement | null} still
 * @property {(color: string) => void} [requestColor] Asks for one of the manifest's `moreColors`.
 */

/**
 * @param {Contents} contents
 * @param {View} view
 * @param {Host} host
 */
export function explorer(contents, view, host) {
  const { confusion, doubts, moreColors } = contents.manifest;
  const state = new State(contents, view, host.prefersDark);
  const map = new MapView(state, new RowViews(contents), host.still);
  const tabs = tabbed({
    Layouts: layoutsPanel(state),
    Selection: selectionPanel(map),
    ...(confusion && { Errors: errorsPanel(state, confusion) }),
    ...(doubts && { Doubts: doubtsPanel(map, doubts) }),
  });

  /** @param {string} color */
  function chooseColor(color) {
    if (moreColors.includes(color)) return host.requestColor?.(color);
    // What the old legend hid could not be shown again, but for classes, which every legend lists.
    const classes = new Set(state.shown?.style.classes?.key.entries.map(({ token }) => token));
    const [hide, only] = [state.view.hide, state.view.only].map((list) =>
      list.filter((token) => classes.has(token)),
    );
    state.choose({ color, hide, only });
  }

  const parts = [
    header(map),
    caption(state),
    selectionChip(state, () => {
      tabs.open("Selection");
      tabs.element.scrollIntoView({ block: "nearest" });
    }),
    map.element,
    legendPanel(state, chooseColor),
    cardPanel(map),
    tabs.element,
  ];
  const root = element("div", { class: "glyphfold" }, element("div", { class: "grid" }, ...parts));
  state.watch(
    ({ theme }) => [theme],
    ({ theme, mode }) => {
      for (const [name, color] of Object.entries(theme)) root.style.setProperty(`--${name}`, color);
      root.dataset.mode = mode;
    },
  );
  state.watch(
    ({ selected }) => [selected],
    ({ selected, view }) => selected && view.selection?.kind !== "cell" && tabs.open("Selection"),
  );
  state.choose({});
  return {
    root,
    state,
    close: () => map.close(),
    shortcut: (/** @type {KeyboardEvent} */ event) => shortcut(event, state, root),
  };
}

/**
 * @param {State} state
 * @param {() => void} list
 */
function selectionChip(state, list) {
  const chip = element("div", { class: "chip", role: "status", hidden: true });
  state.watch(
    ({ selected }) => [selected],
    ({ selected }) => {
      chip.hidden = !selected;
      const count = button(`${counted(selected?.indices.length ?? 0)} selected`, list, { class: "link" });
      fill(
        chip,
        count,
        button("×", () => state.choose({ selection: null }), {
          class: "link",
          "aria-label": "Clear the selection",
        }),
      );
    },
  );
  return chip;
}

/**
 * The keys that work wherever the focus is, but for in a box that takes typing.
 * @param {KeyboardEvent} event
 * @param {State} state
 * @param {HTMLElement} root
 */
function shortcut(event, state, root) {
  const { layouts, confusion } = state.contents.manifest;
  const box = /** @type {HTMLInputElement} */ (root.querySelector("input[type=search]"));
  const [target] = event.composedPath();
  if (event.ctrlKey || event.metaKey || event.altKey || target === box || target instanceof HTMLSelectElement)
    return;
  const key = event.key.toLowerCase();
  const next = layouts[(layouts.indexOf(state.contents.layout(state.view.layout)) + 1) % layouts.length];
  if (key === "escape") state.choose({ selection: null, row: null });
  else if (key === "r") state.aim(null);
  else if (key === "n") state.choose({ layout: next.name });
  else if (key === "e" && confusion) state.choose({ errorsOnly: !state.view.errorsOnly });
  else if (key === "/") box.focus();
  else return;
  event.preventDefault();
}
