/** The choices of colour and names, and the legend, whose lines hide a category or show it alone. */

/** @import { Item, Section } from "./legend-items.js" */
/** @import { Shown, State } from "../state.js" */
/** @import { View } from "../types.js" */
import { button, checkbox, element, fill, menu } from "../dom.js";
import { grouped } from "../numbers.js";
import { legendSections, swatch } from "./legend-items.js";

const MOST_LISTED = 300;

/**
 * @param {State} state
 * @param {(color: string) => void} chooseColor
 */
export function legendPanel(state, chooseColor) {
  const panel = element("section", { class: "legend", "aria-label": "Legend" });
  state.watch(
    ({ style, view }) => [style, view.names, view.pictures],
    (shown) => {
      const sections = legendSections(state.contents, shown).map((section) =>
        sectionOf(state, shown, section),
      );
      fill(panel, controls(state, shown, chooseColor), ...sections);
    },
  );
  return panel;
}

/**
 * @param {State} state
 * @param {Shown} shown
 * @param {(color: string) => void} chooseColor
 */
function controls(state, { view, layout, style }, chooseColor) {
  const { colorings, moreColors, pictures, confusion, columns } = state.contents.manifest;
  const all = [...colorings, ...moreColors.map((name) => ({ name, title: name, group: "Columns" }))];
  /** @type {[string, [string, string][]][]} */
  const groups = [...new Set(all.map(({ group }) => group))].map((heading) => [
    heading,
    all.filter(({ group }) => group === heading).map(({ name, title }) => [name, title]),
  ]);
  const offered = {
    colours: Object.keys(layout.places).length > 0,
    classes: Boolean(style.classes && style.classes.key.codes.id in layout.places),
    regions: layout.regions.length > 0,
    rows: columns.some(({ role }) => role === "name"),
    none: true,
  };
  /** @type {[string, string][]} */
  const names = Object.entries(offered).flatMap(([name, has]) => (has ? [[name, name]] : []));
  const chooseNames = (/** @type {string} */ value) =>
    state.choose({ names: /** @type {View["names"]} */ (value) });
  return element(
    "div",
    { class: "controls" },
    all.length > 1 && menu("Colour", groups, view.color, chooseColor),
    names.length > 1 && menu("Names", [["", names]], offered[view.names] ? view.names : "none", chooseNames),
    pictures && checkbox("Pictures", view.pictures, (on) => state.choose({ pictures: on })),
    confusion && checkbox("Errors only", view.errorsOnly, (on) => state.choose({ errorsOnly: on })),
  );
}

/**
 * @param {State} state
 * @param {Shown} shown
 * @param {Section} section
 */
function sectionOf(state, { view }, { title, items, bar }) {
  const tokens = new Set(items.map(({ token }) => token));
  const others = (/** @type {string[]} */ list) => list.filter((token) => !tokens.has(token));
  const all = { hide: others(view.hide), only: others(view.only) };
  const narrowed = all.hide.length < view.hide.length || all.only.length < view.only.length;
  const again = narrowed && button("Show all", () => state.choose(all), { class: "link" });

  /** @param {Item} item */
  function lineOf({ text, count, mark, token, shown }) {
    const parts = [swatch(mark), element("span", {}, text), count && element("small", {}, count)];
    if (typeof token !== "string") return element("li", {}, element("div", { class: "entry" }, ...parts));
    const flipped = (/** @type {string[]} */ list) =>
      list.includes(token) ? list.filter((other) => other !== token) : [...list, token];
    const among = all.only.length < view.only.length && !view.hide.includes(token);
    const toggle = () => state.choose(among ? { only: flipped(view.only) } : { hide: flipped(view.hide) });
    const isAlone = view.only.includes(token) && view.only.length === all.only.length + 1;
    const alone = () => state.choose(isAlone ? all : { ...all, only: [...all.only, token] });
    const attributes = {
      type: "button",
      class: "entry",
      title: text,
      "data-key": `hide ${token}`,
      click: toggle,
    };
    const aloneAttributes = {
      class: "alone",
      "data-key": `only ${token}`,
      "aria-label": `Show ${text} alone`,
    };
    return element(
      "li",
      {},
      element(
        "button",
        { ...attributes, "aria-pressed": shown, "aria-label": `${text}: ${count}` },
        ...parts,
      ),
      button(isAlone ? "all" : "only", alone, { ...aloneAttributes, "aria-pressed": isAlone }),
    );
  }

  const list = element("ul", {}, ...items.slice(0, MOST_LISTED).map(lineOf));
  const longest = items.reduce((most, { text, count = "" }) => Math.max(most, text.length + count.length), 0);
  list.style.setProperty("--entry", `min(${Math.min(longest, 22)}ch + var(--around), 100%)`);
  const ramp = bar && element("div", { class: "ramp" });
  if (bar && ramp) ramp.style.background = `linear-gradient(to right, ${bar.colors})`;
  const ticks =
    bar && element("div", { class: "ticks" }, ...bar.ticks.map((tick) => element("span", {}, tick)));
  return element(
    "div",
    { class: "key" },
    title && element("h2", {}, element("span", {}, title), again),
    bar && element("div", { class: "bar" }, ramp, ticks),
    list,
    items.length > MOST_LISTED && element("small", {}, `and ${grouped(items.length - MOST_LISTED)} more`),
  );
}
