/** Making elements. Text always becomes a text node, so nothing that a user wrote is ever parsed as HTML. */

/** @typedef {Node | string | false | null | undefined} Child */
/** @typedef {Record<string, string | number | boolean | undefined | ((event: any) => void)>} Attributes */

/**
 * An element. A function among the attributes listens for the event of that name.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} [attributes]
 * @param {...Child} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function element(tag, attributes = {}, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") made.addEventListener(name, value);
    else if (name.startsWith("aria-")) made.setAttribute(name, String(value));
    else if (value !== false && value !== undefined)
      made.setAttribute(name, value === true ? "" : `${value}`);
  }
  fill(made, ...children);
  return made;
}

/**
 * Replace an element's children. Keyboard focus returns to the new child with the same `data-key`.
 * @param {Element} parent
 * @param {...Child} children
 */
export function fill(parent, ...children) {
  const focused = parent.querySelector(":focus")?.getAttribute("data-key");
  parent.replaceChildren(...children.filter((child) => typeof child === "string" || child instanceof Node));
  if (focused) {
    const again = parent.querySelector(`[data-key="${CSS.escape(focused)}"]`);
    if (again instanceof HTMLElement) again.focus({ preventScroll: true });
  }
}

/**
 * @param {string} label
 * @param {(event: MouseEvent) => void} click
 * @param {Attributes} [attributes]
 */
export function button(label, click, attributes = {}) {
  return element("button", { type: "button", click, ...attributes }, label);
}

const ICONS = {
  move: "M12 3v18M3 12h18M9 6l3-3 3 3M9 18l3 3 3-3M6 9l-3 3 3 3M18 9l3 3-3 3",
  lasso: "M7 15c-2.5-1-4-3-4-5 0-3.3 4-6 9-6s9 2.7 9 6-4 6-9 6h-1M11 16a2 2 0 1 0-2 2c0 2-1 3-3 3",
  plus: "M12 5v14M5 12h14",
  minus: "M5 12h14",
  fit: "M4 9V4h5M15 4h5v5M20 15v5h-5M9 20H4v-5",
  save: "M12 4v11M7 11l5 5 5-5M5 20h14",
  theme: "M20 14A8 8 0 1 1 10 4a7 7 0 0 0 10 10z",
  help: "M9 9a3 3 0 1 1 4.5 2.6c-1 .6-1.5 1.2-1.5 2.4M12 18v.1",
  close: "M6 6l12 12M18 6L6 18",
};

/**
 * A button that shows an icon, and has `label` as its tooltip and its name for screen readers.
 * @param {keyof typeof ICONS} icon
 * @param {string} label
 * @param {() => void} click
 */
export function iconButton(icon, label, click) {
  const [svg, path] = ["svg", "path"].map((tag) =>
    document.createElementNS("http://www.w3.org/2000/svg", tag),
  );
  svg.setAttribute("viewBox", "0 0 24 24");
  svg.setAttribute("aria-hidden", "true");
  path.setAttribute("d", ICONS[icon]);
  svg.append(path);
  return element("button", { type: "button", class: "icon", title: label, "aria-label": label, click }, svg);
}

/**
 * A labelled menu of `[value, text]` options, under headings where a group has one.
 * @param {string} label
 * @param {[string, [string, string][]][]} groups
 * @param {string} value
 * @param {(value: string) => void} choose
 */
export function menu(label, groups, value, choose) {
  const children = groups.flatMap(([heading, entries]) => {
    const options = entries.map(([name, text]) => element("option", { value: name }, text));
    return heading && options.length ? [element("optgroup", { label: heading }, ...options)] : options;
  });
  const attributes = { "data-key": label, "aria-label": label, change: () => choose(select.value) };
  const select = element("select", attributes, ...children);
  select.value = value;
  return element("label", { class: "menu" }, element("span", {}, label), select);
}

/**
 * @param {string} label
 * @param {boolean} checked
 * @param {(checked: boolean) => void} choose
 */
export function checkbox(label, checked, choose) {
  const box = element("input", {
    type: "checkbox",
    checked,
    "data-key": label,
    change: () => choose(!checked),
  });
  return element("label", { class: "switch" }, box, label);
}

/**
 * A canvas's 2D context, cleared, in which one unit is a CSS pixel.
 * @param {HTMLCanvasElement} canvas
 * @param {number} width
 * @param {number} height
 * @param {number} ratio Device pixels to a CSS pixel.
 */
export function cleared(canvas, width, height, ratio) {
  const [across, down] = [width, height].map((side) => Math.max(1, Math.round(side * ratio)));
  if (canvas.width !== across || canvas.height !== down) [canvas.width, canvas.height] = [across, down];
  // The hint keeps it off the GPU, where each new kind of line would first wait for a shader to compile.
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d", { willReadFrequently: true }));
  pen.setTransform(across / width, 0, 0, down / height, 0, 0);
  pen.clearRect(0, 0, width, height);
  return pen;
}

/**
 * Offer a file to save.
 * @param {Blob} contents
 * @param {string} name
 */
export function download(contents, name) {
  const href = URL.createObjectURL(contents);
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
