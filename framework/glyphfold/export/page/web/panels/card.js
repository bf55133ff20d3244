/** The card of the row in focus, with its nearest rows in the data. */

/** @import { MapView } from "../map/map.js" */
import { element, fill, iconButton } from "../dom.js";

/** @param {MapView} map */
export function cardPanel(map) {
  const { state, rows, painter } = map;
  const card = element("section", { class: "card", "aria-label": "The row in focus", hidden: true });

  async function show() {
    if (painter.neighborhood) await rows.ready();
    const [{ shown }, { neighborhood }] = [state, painter];
    card.hidden = !shown || !neighborhood;
    if (!shown || !neighborhood) return;
    const { index, near, onlyHere } = neighborhood;
    const lines = near.map((other) => rows.line(other, shown, () => map.goTo(other)));
    const kept = `This layout keeps ${near.length - onlyHere.length} of them nearest.`;
    fill(
      card,
      iconButton("close", "Close", () => state.choose({ row: null })),
      ...rows.summary(index, shown, true),
      near.length > 0 && element("h2", {}, `Its ${near.length} nearest in the data`),
      near.length > 0 &&
        element(
          "p",
          { class: "note" },
          kept,
          onlyHere.length > 0 && " Crosses mark rows that are near only here.",
        ),
      element("ol", { class: "lines" }, ...lines),
    );
  }

  map.listeners.push(show);
  state.watch(({ style }) => [style], show);
  return card;
}
