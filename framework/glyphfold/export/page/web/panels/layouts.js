/** The verdict, the cautions, and the list of layouts with their scores. */

/** @import { State } from "../state.js" */
/** @import { Finding, Layout } from "../types.js" */
import { element, fill, menu } from "../dom.js";

/** @param {State} state */
export function layoutsPanel(state) {
  const { verdict, cautions, layouts } = state.contents.manifest;
  const group = `layout-${Math.random()}`;
  const options = layouts.map((layout) => {
    const change = () => state.choose({ layout: layout.name });
    const radio = element("input", {
      type: "radio",
      name: group,
      value: layout.name,
      "aria-label": layout.name,
      change,
    });
    const label = element(
      "label",
      {},
      radio,
      heading(layout),
      element("ul", {}, ...layout.findings.map(findingLine)),
    );
    return { radio, item: element("div", { class: "layout" }, label, scoreTable(layout)) };
  });
  state.watch(
    ({ layout }) => [layout],
    ({ layout }) => {
      options[layouts.indexOf(layout)].radio.checked = true;
    },
  );
  const anyLeads = layouts.length > 1 && layouts.some(({ findings }) => findings.some(({ leads }) => leads));
  return element(
    "div",
    {},
    verdict && element("p", { class: "verdict" }, ...withAsides(verdict)),
    cautions.length > 0 &&
      element(
        "ul",
        { class: "cautions", "aria-label": "Cautions" },
        ...cautions.map((text) => element("li", {}, text)),
      ),
    element(
      "div",
      { role: "radiogroup", "aria-label": "Layouts and their scores" },
      ...options.map(({ item }) => item),
    ),
    anyLeads && element("p", { class: "note" }, "Bars run from chance to perfect. A star marks first place."),
  );
}

/**
 * The line above the map.
 * @param {State} state
 */
export function caption(state) {
  const line = element("div", { class: "caption" });
  /** @type {[string, string][]} */
  const names = state.contents.manifest.layouts.map(({ name }) => [name, name]);
  state.watch(
    ({ layout }) => [layout],
    ({ layout }) => {
      const choice =
        names.length > 1
          ? menu("Layout", [["", names]], layout.name, (name) => state.choose({ layout: name }))
          : undefined;
      fill(line, heading(layout, choice), element("span", { class: "findings" }, findingsOf(layout)));
    },
  );
  return line;
}

/** @param {Layout} layout */
export function findingsOf({ findings }) {
  return findings.map(({ text }) => text).join(" · ");
}

/**
 * @param {Layout} layout
 * @param {HTMLElement} [title] In place of its name.
 */
function heading({ name, best, remarks }, title = element("strong", {}, name)) {
  return element(
    "span",
    { class: "heading" },
    title,
    best && element("span", { class: "badge" }, "best"),
    remarks.length > 0 && element("small", {}, remarks.join(" · ")),
  );
}

/** @param {Layout} layout */
function scoreTable({ scores }) {
  const lines = scores.map(({ name, value, note, summary }) =>
    element(
      "tr",
      { title: summary },
      element("th", { scope: "row" }, name, note && element("small", {}, ` ${note}`)),
      element("td", {}, value),
    ),
  );
  return (
    scores.length > 0 &&
    element("details", {}, element("summary", {}, "All scores"), element("table", {}, ...lines))
  );
}

/** @param {Finding} finding */
function findingLine({ aspect, text, skill, leads }) {
  const bar = element("i", { title: aspect });
  bar.style.setProperty("--skill", `${100 * skill}%`);
  return element("li", { class: leads && "leads" }, bar, element("span", {}, text));
}

/**
 * The text, with what is in brackets set apart.
 * @param {string} text
 */
function withAsides(text) {
  return text.split(/(\([^()]*\))/).map((part, at) => (at % 2 ? element("span", {}, part) : part));
}
