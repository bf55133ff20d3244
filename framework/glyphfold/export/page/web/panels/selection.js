/** The selection: what sets it apart, and its rows. With nothing selected, the regions to choose from. */

/** @import { Finding } from "../data/describe.js" */
/** @import { MapView } from "../map/map.js" */
/** @import { Selected } from "../data/selecting.js" */
/** @import { Shown, State } from "../state.js" */
/** @import { Region } from "../types.js" */
import { csvFile } from "../data/csv.js";
import { describe } from "../data/describe.js";
import { button, download, element, fill } from "../dom.js";
import { counted, grouped, percent } from "../numbers.js";

/** The map shows a selection before it is described. */
const MAP_FIRST_MS = 100;
const LINES_AT_ONCE = 50;
const LONGEST_CELL = 200;

/** @param {MapView} map */
export function selectionPanel(map) {
  const { state, rows } = map;
  const panel = element("div");
  state.watch(
    ({ selected, layout }) => [selected ?? layout],
    async (shown) => {
      const { selected } = shown;
      if (!selected) return fill(panel, ...regionList(state, shown));
      const [findings, table] = [element("div"), element("div")];
      const actions = element(
        "div",
        { class: "actions" },
        button("Save as CSV", () => saveCsv(state, selected)),
        button("Clear", () => state.choose({ selection: null })),
      );
      const count = element("p", { class: "count" }, `${counted(selected.indices.length)} selected`);
      fill(panel, count, origin(state, shown), actions, findings, table);
      await rows.ready();
      await new Promise((resume) => setTimeout(resume, MAP_FIRST_MS));
      if (state.shown?.selected !== selected) return;
      fill(findings, ...findingList(map, selected));
      fill(table, ...rowTable(map, inRowOrder(state, selected)));
    },
  );
  return panel;
}

/**
 * @param {State} state
 * @param {Selected} selected
 */
function inRowOrder({ contents }, { indices }) {
  return indices
    .map((index) => contents.rowOf(index))
    .sort()
    .map((row) => contents.indexOf(row));
}

/**
 * @param {State} state
 * @param {Selected} selected
 */
async function saveCsv(state, selected) {
  const { contents } = state;
  const file = csvFile(await contents.columns(), inRowOrder(state, selected), (index) =>
    contents.rowOf(index),
  );
  download(file, "selection.csv");
}

/** @param {Region} region */
function keptIn({ kept }) {
  return `${percent(kept)} of their neighbours in the data lie in it`;
}

/**
 * @param {State} state
 * @param {Shown} shown
 */
function origin({ contents }, { view: { selection } }) {
  const note = (/** @type {string} */ text) => element("p", { class: "note" }, text);
  if (selection?.kind === "cell")
    return note(`Labelled ${selection.truth}, predicted as ${selection.guess}.`);
  if (selection?.kind === "search") return note(`Found by searching for “${selection.text}”.`);
  if (selection?.kind !== "region") return null;
  const region = contents.layout(selection.layout).regions[selection.level].regions[selection.region];
  return region && note(`The region “${region.name}” of ${selection.layout}. ${keptIn(region)}.`);
}

/**
 * @param {State} state
 * @param {Shown} shown
 */
function regionList(state, { layout }) {
  const regions = layout.regions[0]?.regions ?? [];
  const islands = [...new Set(regions.map(({ island }) => island))].sort((one, other) => one - other);
  const lists = islands.flatMap((island) => {
    const lines = regions.flatMap((one, region) => {
      if (one.island !== island) return [];
      const click = () =>
        state.choose({ selection: { kind: "region", layout: layout.name, level: 0, region } });
      const note = element(
        "small",
        {},
        `${counted(one.rows)} · keeps ${percent(one.kept)} of their neighbours`,
      );
      const words = element("span", { class: "words" }, element("span", {}, one.name), note);
      return element("li", {}, element("button", { type: "button", class: "line", click }, words));
    });
    return [
      islands.length > 1 && element("h3", {}, `Island ${island}`),
      element("ul", { class: "lines" }, ...lines),
    ];
  });
  const apart = islands.length > 1 ? "Regions of one island have" : "They form one island: there is";
  return [
    element("p", {}, "To select rows, hold Shift and drag a loop round them, or use the lasso button."),
    regions.length > 0 && element("h2", {}, `Regions of ${layout.name}`),
    regions.length > 1 && element("p", { class: "note" }, `${apart} no gap between them in the data.`),
    ...lists,
  ];
}

/**
 * @param {MapView} map
 * @param {Selected} selected
 */
function findingList({ rows, state }, selected) {
  if (!rows.columns.length) return [];
  const { findings, sampled } = describe(rows.columns, selected, state.contents.manifest.describing);
  const note = findings.length
    ? sampled && "From a sample of the rows."
    : "Nothing does, among the columns that this page holds.";
  return [
    element("h2", {}, "What sets them apart"),
    element("ul", { class: "apart" }, ...findings.slice(0, 8).map(findingLine)),
    note && element("p", { class: "note" }, note),
  ];
}

/** @param {Finding} finding */
function findingLine({ condition, inside, outside }) {
  const bars = [inside, outside].map((share) => {
    const bar = element("i");
    bar.style.width = `${100 * share}%`;
    return bar;
  });
  const shares = element("small", {}, `${percent(inside)} of these rows, ${percent(outside)} of the rest`);
  return element(
    "li",
    {},
    element("span", {}, condition),
    element("div", { class: "shares" }, ...bars),
    shares,
  );
}

/**
 * @param {MapView} map
 * @param {Uint32Array} indices
 */
function rowTable(map, indices) {
  const { columns, pictures, contents } = map.rows;
  const body = element("tbody");
  const more = button("", extend);

  function extend() {
    for (const index of indices.subarray(body.rows.length, body.rows.length + LINES_AT_ONCE)) {
      const row = contents.rowOf(index);
      const link = button(String(row), () => {}, { class: "link", "aria-label": `Go to row ${row}` });
      const cells = columns.map(({ kind, brief }) =>
        element("td", { class: kind }, brief(index).slice(0, LONGEST_CELL)),
      );
      const picture = pictures && element("td", {}, pictures.thumbnail(index, 24));
      body.append(
        element(
          "tr",
          { click: () => map.goTo(index) },
          element("td", { class: "numbers" }, link),
          picture,
          ...cells,
        ),
      );
    }
    more.hidden = body.rows.length === indices.length;
    fill(more, `Show more (${grouped(indices.length - body.rows.length)} left)`);
  }

  extend();
  const titles = [
    { name: "row", kind: "numbers" },
    ...(pictures ? [{ name: "picture", kind: "" }] : []),
    ...columns,
  ];
  const head = element(
    "thead",
    {},
    element("tr", {}, ...titles.map(({ name, kind }) => element("th", { scope: "col", class: kind }, name))),
  );
  const table = element("table", { class: "rows", "aria-label": "Selected rows" }, head, body);
  return [element("h2", {}, "Rows"), element("div", { class: "scrolls", tabindex: 0 }, table), more];
}
