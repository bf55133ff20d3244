/** How one row is shown: in the tooltip, and as a line of a list. */

/** @import { Column } from "../data/columns.js" */
/** @import { Contents } from "../data/contents.js" */
/** @import { Child } from "../dom.js" */
/** @import { Shown } from "../state.js" */
import { element } from "../dom.js";
import { PictureSheets } from "../map/pictures.js";
import { classSwatch } from "./legend-items.js";

const LONGEST_IN_TOOLTIP = 280;
const MOST_IN_TOOLTIP = 10;

export class RowViews {
  /** @param {Contents} contents */
  constructor(contents) {
    this.contents = contents;
    /** @type {Column[]} */
    this.columns = [];
    /** @type {PictureSheets | null} */
    this.pictures = null;
    /** @type {Promise<void> | null} */
    this.reading = null;
  }

  /** Unpack the columns and the pictures. */
  ready() {
    this.reading ??= Promise.all([this.contents.columns(), PictureSheets.read(this.contents)]).then(
      (read) => {
        [this.columns, this.pictures] = read;
      },
    );
    return this.reading;
  }

  /**
   * @param {Column["role"]} role
   * @param {number} index
   */
  text(role, index) {
    return this.columns.find((column) => column.role === role)?.text(index) ?? "";
  }

  /** @param {number} index */
  name(index) {
    return this.text("name", index) || `row ${this.contents.rowOf(index)}`;
  }

  /** @param {number} index */
  classOf(index) {
    const column = this.columns.find(({ role }) => role === "label");
    return column?.text(index) && `${column.name}: ${column.text(index)}`;
  }

  /**
   * A row's name, picture and values.
   * @param {number} index
   * @param {Shown} shown
   * @param {boolean} [whole] Shorten nothing.
   * @returns {Child[]}
   */
  summary(index, shown, whole = false) {
    const { key, codes, scale } = shown.style.keys.color;
    const facts = this.columns
      .filter(({ role }) => role !== "name")
      .map(({ name, brief }) => [name, brief(index)]);
    if (key.title && !facts.some(([name]) => name === key.title) && codes[index]) {
      const value = scale?.[codes[index] - 1] ?? key.entries.find(({ code }) => code === codes[index])?.name;
      facts.push([key.title, value ?? ""]);
    }
    const cut = (/** @type {string} */ text) =>
      whole || text.length <= LONGEST_IN_TOOLTIP ? text : `${text.slice(0, LONGEST_IN_TOOLTIP)}…`;
    const listed = facts.filter(([, value]) => value).slice(0, whole ? undefined : MOST_IN_TOOLTIP);
    const lines = listed.map(([name, value]) =>
      element(
        "div",
        { class: value.length > 36 && "long" },
        element("dt", {}, name),
        element("dd", {}, cut(value)),
      ),
    );
    const number = this.text("name", index) && element("small", {}, `row ${this.contents.rowOf(index)}`);
    return [
      element(
        "h3",
        {},
        classSwatch(this.contents, shown, index),
        element("span", {}, cut(this.name(index))),
        number,
      ),
      element("div", { class: "facts" }, this.pictures?.thumbnail(index, 64), element("dl", {}, ...lines)),
    ];
  }

  /**
   * A button that leads to a row.
   * @param {number} index
   * @param {Shown} shown
   * @param {() => void} click
   * @param {Child} [note] In place of the row's class.
   */
  line(index, shown, click, note = this.classOf(index)) {
    const text = this.columns.find(({ role, kind }) => role === "hover" && kind === "texts")?.text(index);
    const title = this.text("name", index) || text?.slice(0, LONGEST_IN_TOOLTIP) || this.name(index);
    const words = element(
      "span",
      { class: "words" },
      element("span", {}, title),
      note && element("small", {}, note),
    );
    const mark = this.pictures?.thumbnail(index, 32) ?? classSwatch(this.contents, shown, index);
    const attributes = { type: "button", class: "line", "data-key": `row ${index}`, click };
    return element(
      "li",
      {},
      element("button", { ...attributes, "aria-current": index === shown.focus }, mark, words),
    );
  }
}
