// Risky actions that wait for a yes. They show above every view.

import { h } from "./dom.js";
import { capital } from "./format.js";
import { icon } from "./icons.js";
import { api, attempt, house, notify } from "./live.js";
import { button } from "./parts.js";

export function approvals() {
  return h("div", { "aria-live": "polite" }, house.approvals?.map(approval));
}

function approval({ id, action, arguments: details, origin, needs_pin }) {
  async function answer(body) {
    notify((await api("POST", `/approvals/${encodeURIComponent(id)}`, body)).reply);
  }

  function onsubmit(event) {
    event.preventDefault();
    attempt(answer({ approve: true, pin: event.target.elements.pin?.value }));
  }

  const pin = { name: "pin", type: "password", inputmode: "numeric", autocomplete: "off" };
  return h(
    "form",
    { key: id, class: "banner approval", "aria-label": `Approval: ${action}`, onsubmit },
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
