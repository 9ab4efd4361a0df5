// Forms open over the page, out of the way of live updates.

import { h, keepDrawing, render } from "./dom.js";
import { rings } from "./rings.js";

export function field(label, control, hint) {
  const name = h("label", {}, h("span", {}, label), control);
  return h("div", { class: "field" }, name, hint && h("p", { class: "quiet" }, hint));
}

export function input(label, name, props = {}, hint = "") {
  return field(label, h("input", { name, autocomplete: "off", ...props }), hint);
}

export function checkbox(label, name, checked, value = "on") {
  return h(
    "label",
    { class: "check" },
    h("input", { type: "checkbox", name, checked, value }),
    label,
  );
}

/** A string to take elsewhere. Over plain HTTP a page has no clipboard, so it is selected too. */
export function copyable(label, text) {
  async function onclick({ target }) {
    target.form.querySelector("textarea").select();
    await navigator.clipboard?.writeText(text);
    if (navigator.clipboard) target.textContent = "Copied";
  }

  const box = h("textarea", { class: "code", readonly: true, rows: 5, initial: text });
  return [field(label, box), h("button", { type: "button", onclick }, "Copy")];
}

/**
 * `submit` is given the form's data. If it fails, the form stays, with the reason and with all that
 * was typed. With no `submit`, there is only a button to close it. If `content` is a function, it
 * is drawn again with each update.
 */
export function openDialog({ title, content, action = "Save", danger = false, submit }) {
  const dialog = document.createElement("dialog");
  let isBusy = false;

  async function onsubmit(event) {
    event.preventDefault();
    if (isBusy) return;
    isBusy = true;
    try {
      await submit?.(new FormData(event.target));
      dialog.close();
    } catch (error) {
      dialog.querySelector("[role=alert]").textContent = error.message;
    } finally {
      isBusy = false;
    }
  }

  const close = { type: "button", onclick: () => dialog.close() };
  const buttons = [
    h("button", close, submit ? "Cancel" : "Done"),
    submit && h("button", { class: danger ? "danger" : "primary" }, action),
  ];
  const problem = h("p", { role: "alert", class: "problem" });
  const footer = h("div", { class: "actions" }, buttons);
  const form = (inside) => h("form", { onsubmit }, h("h2", {}, title), inside, problem, footer);
  const isLive = typeof content === "function";
  // The page behind cannot be pressed, so whatever rings is shown here too.
  const [ringing, body] = [0, 1].map(() => dialog.appendChild(document.createElement("div")));
  ringing.className = "ringing";
  dialog.addEventListener("close", keepDrawing(ringing, rings));
  render(body, form(isLive ? content() : content));
  if (isLive) dialog.addEventListener("close", keepDrawing(body, () => form(content())));
  dialog.setAttribute("aria-label", title);
  dialog.addEventListener("close", () => dialog.remove());
  document.body.append(dialog);
  dialog.showModal();
  render(ringing, rings()); // only now, as the first field is to have the focus
  return dialog;
}

export function confirm(title, text, action, submit) {
  openDialog({ title, content: h("p", {}, text), action, danger: true, submit });
}
