// Risky actions that wait for a yes. They show above every view.

import { h, redraw } from "./dom.js";
import { capital } from "./format.js";
import { icon } from "./icons.js";
import { api, attempt, house, notify } from "./live.js";
import { button } from "./parts.js";

const HOLDS_ITS_PLACE_MS = 2000;

let shown = [];

/** A yes cannot be undone. So one that has gone holds its place a while, if another would take it. */
export function approvals() {
  const waiting = house.approvals ?? [];
  const isIn = (some, { id }) => some.some((one) => one.id === id);
  for (const one of shown.filter((each) => !each.isOver && !isIn(waiting, each))) {
    one.isOver = true;
    setTimeout(() => ((shown = shown.filter((each) => each !== one)), redraw()), HOLDS_ITS_PLACE_MS);
  }
  shown = [...shown, ...waiting.filter((one) => !isIn(shown, one)).map((one) => ({ ...one }))];
  while (shown.at(-1)?.isOver) shown.pop();
  return h("div", { "aria-live": "polite" }, shown.map(approval));
}

function approval({ id, action, arguments: details, origin, needs_pin, isOver }) {
  async function answer(body) {
    notify((await api("POST", `/approvals/${encodeURIComponent(id)}`, body)).reply);
  }

  function onsubmit(event) {
    event.preventDefault();
    attempt(answer({ approve: true, pin: event.target.elements.pin?.value }));
  }

  const label = `Approval: ${action}`;
  const pin = { name: "pin", type: "password", inputmode: "numeric", autocomplete: "off" };
  return h(
    "form",
    { key: id, class: `banner approval ${isOver ? "over" : ""}`, "aria-label": label, onsubmit },
    icon("lock"),
    h(
      "div",
      { class: "words" },
      h("strong", {}, `${capital(action)}?`),
      details && h("p", { class: "code" }, details),
      h("p", { class: "quiet" }, `Asked from: ${origin}`),
    ),
    h(
      "div",
      { class: "actions" },
      needs_pin && h("input", { ...pin, required: true, "aria-label": "PIN", placeholder: "PIN" }),
      button("No", null, () => attempt(answer({ approve: false }))),
      h("button", { class: "primary" }, "Yes"),
    ),
  );
}
