/** Tabs, by the ARIA pattern: one stop for the Tab key, and arrow keys between them. */

import { button, element } from "../dom.js";

/** @param {Record<string, HTMLElement>} panels By title. */
export function tabbed(panels) {
  const titles = Object.keys(panels);
  const tabs = titles.map((title) => button(title, () => open(title), { role: "tab" }));
  const bodies = titles.map((title) =>
    element("div", { role: "tabpanel", "aria-label": title }, panels[title]),
  );

  /** @param {string} title */
  function open(title) {
    tabs.forEach((tab, at) => {
      tab.setAttribute("aria-selected", String(titles[at] === title));
      tab.tabIndex = titles[at] === title ? 0 : -1;
      bodies[at].hidden = titles[at] !== title;
    });
  }

  /** @param {KeyboardEvent} event */
  function keydown(event) {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (!step) return;
    const next = (bodies.findIndex((body) => !body.hidden) + step + tabs.length) % tabs.length;
    open(titles[next]);
    tabs[next].focus();
  }

  open(titles[0]);
  const list = element("div", { role: "tablist", keydown }, ...tabs);
  return { element: element("aside", { class: "side" }, list, ...bodies), open };
}
