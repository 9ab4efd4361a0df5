// What was lately removed, from any tab. It is at the foot of every view.

import { h } from "./dom.js";
import { api, attempt, house } from "./live.js";
import { button, row, rows } from "./parts.js";

export function removed() {
  if (!house.removed?.length) return null;
  return h(
    "details",
    { class: "card removed" },
    h("summary", {}, `Recently removed (${house.removed.length})`),
    rows(house.removed.map(removal)),
  );
}

function removal({ id, what }) {
  const undo = () => attempt(api("POST", `/undo/${id}`));
  const label = { "aria-label": `Bring back ${what}` };
  return row(id, { title: what }, button("Bring back", null, undo, label));
}
