/** A classifier's confusion matrix, whose cells select their rows; and the doubtful labels. */

/** @import { MapView } from "../map/map.js" */
/** @import { State } from "../state.js" */
/** @import { Confusion, Manifest } from "../types.js" */
import { button, element, fill } from "../dom.js";
import { counted, grouped, percent } from "../numbers.js";

const LARGEST_MATRIX = 30;
const MOST_CONFUSIONS = 30;

/**
 * @param {State} state
 * @param {Confusion} confusion
 */
export function errorsPanel(state, { classes, cells, errors, judged }) {
  const wrong = cells.filter(([truth, guess]) => truth !== guess).sort((one, other) => other[2] - one[2]);
  /** @type {[HTMLElement, string, string][]} */
  const buttons = [];

  /**
   * @param {number[]} cell
   * @param {string} kind
   */
  function cellButton([truthCode, guessCode, count], kind) {
    const [truth, guess] = [classes[truthCode], classes[guessCode]];
    const label = `${truth} predicted as ${guess}: ${counted(count)}`;
    const click = () =>
      state.choose({ selection: isChosen(truth, guess) ? null : { kind: "cell", truth, guess } });
    const made = button(grouped(count), click, { class: kind, title: label, "aria-label": label });
    buttons.push([made, truth, guess]);
    return made;
  }

  /** @type {(truth: string, guess: string) => boolean} */
  function isChosen(truth, guess) {
    const { selection } = state.view;
    return selection?.kind === "cell" && selection.truth === truth && selection.guess === guess;
  }

  function matrix() {
    const grid = classes.map(() => classes.map(() => element("td")));
    for (const cell of cells) {
      const made = cellButton(cell, cell[0] === cell[1] ? "right" : "wrong");
      made.style.setProperty(
        "--share",
        `${12 + 48 * Math.sqrt(Math.min(1, cell[2] / (wrong[0]?.[2] ?? 1)))}%`,
      );
      grid[cell[0]][cell[1]].append(made);
    }
    /** @type {(name: string, scope: string) => HTMLElement} */
    const title = (name, scope) => element("th", { scope, title: name }, element("span", {}, name));
    const upright = classes.some((name) => name.length > 3) && "upright";
    const head = element(
      "tr",
      { class: upright },
      element("td"),
      ...classes.map((name) => title(name, "col")),
    );
    const lines = classes.map((name, at) => element("tr", {}, title(name, "row"), ...grid[at]));
    return element(
      "div",
      { class: "scrolls" },
      element("table", { class: "matrix", "aria-label": "Confusion matrix" }, head, ...lines),
    );
  }

  const commonest = wrong.slice(0, MOST_CONFUSIONS).map((cell) => {
    const made = cellButton(cell, "line");
    const words = element(
      "span",
      { class: "words" },
      element("span", {}, `${classes[cell[0]]} taken for ${classes[cell[1]]}`),
    );
    fill(made, words, element("small", {}, grouped(cell[2])));
    made.removeAttribute("aria-label");
    return element("li", {}, made);
  });
  const small = classes.length <= LARGEST_MATRIX;
  const panel = element(
    "div",
    {},
    element("p", { class: "count" }, `${percent(1 - errors / Math.max(judged, 1))} predicted right`),
    element(
      "p",
      { class: "note" },
      `Wrong in ${grouped(errors)} of ${counted(judged)}. `,
      small && "True class down, predicted across. A cell selects its rows.",
    ),
    small && matrix(),
    wrong.length > 0 && element("h2", {}, "Commonest errors"),
    element("ol", { class: "lines" }, ...commonest),
  );
  state.watch(
    ({ selected }) => [selected],
    () => {
      for (const [made, truth, guess] of buttons)
        made.setAttribute("aria-pressed", String(isChosen(truth, guess)));
    },
  );
  return panel;
}

/**
 * @param {MapView} map
 * @param {NonNullable<Manifest["doubts"]>} doubts
 */
export function doubtsPanel(map, { rows: listed, found }) {
  const { state, rows } = map;
  const list = element("ol", { class: "lines", "aria-label": "Doubtful labels" });
  let inSight = false;

  async function show() {
    if (!inSight) return;
    await rows.ready();
    const { shown, contents } = state;
    if (!shown) return;
    const lines = listed.map(({ row, label, suggested, doubt }) => {
      const note = `labelled ${label}, perhaps ${suggested} · doubt ${doubt.toFixed(2)}`;
      return rows.line(contents.indexOf(row), shown, () => map.goTo(contents.indexOf(row), true), note);
    });
    fill(list, ...lines);
  }

  state.watch(({ style, focus }) => [style, focus], show);
  new IntersectionObserver((changes) => {
    inSight = changes.some(({ isIntersecting }) => isIntersecting);
    show();
  }).observe(list);
  const shortened = found > listed.length ? ` These are the worst ${grouped(listed.length)}.` : "";
  return element(
    "div",
    {},
    element("p", { class: "count" }, counted(found, "doubtful label")),
    element(
      "p",
      { class: "note" },
      `Rows for which the data points to another class than their label, worst first.${shortened}`,
    ),
    list,
  );
}
