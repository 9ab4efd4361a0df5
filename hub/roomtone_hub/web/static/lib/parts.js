// The pieces that most views are made of.

import { h, redraw } from "./dom.js";
import { roomTitle } from "./format.js";
import { icon } from "./icons.js";
import { attempt, house } from "./live.js";

const TYPING_PAUSE_MS = 200;
const SETTLE_MS = 700; // by then the hub has described the change

export function heading(title, detail, ...actions) {
  return h(
    "div",
    { class: "heading" },
    h("div", {}, h("h1", { tabindex: -1 }, title), detail && h("p", { class: "quiet" }, detail)),
    h("div", { class: "actions" }, actions),
  );
}

export function section(title, action, ...content) {
  const head = h("div", { class: "card-head" }, h("h2", {}, title), action);
  return h("section", { class: "card", key: title, "aria-label": title }, head, content);
}

export function empty(picture, title, text, ...actions) {
  return h(
    "div",
    { class: "card empty" },
    h("span", { class: "badge" }, icon(picture)),
    h("h2", {}, title),
    h("p", { class: "quiet" }, text),
    actions.length > 0 && h("div", { class: "actions" }, actions),
  );
}

/** A list of `row`s, or a line to say that there are none. */
export function rows(items, none) {
  return items.length ? h("ul", { class: "rows" }, items) : h("p", { class: "quiet none" }, none);
}

export function row(key, { lead, title, detail, more }, ...actions) {
  const facts = [detail].flat().filter(Boolean);
  const fact = (text, at) => [h("span", {}, text, at < facts.length - 1 && "\u00a0·"), " "];
  return h(
    "li",
    { key },
    lead,
    h(
      "div",
      { class: "words" },
      h("p", {}, title),
      facts.length > 0 && h("p", { class: "quiet facts" }, facts.map(fact)),
      more,
    ),
    h("div", { class: "actions" }, actions),
  );
}

export function button(label, picture, onclick, props = {}) {
  return h("button", { type: "button", onclick, ...props }, picture && icon(picture), label);
}

export function iconButton(label, picture, onclick, props = {}) {
  return button("", picture, onclick, {
    class: "plain",
    "aria-label": label,
    title: label,
    ...props,
  });
}

/** `tone` is good, bad, warm, live or nothing. The words say the same, for whoever sees no colour. */
export const chip = (text, tone = "") => h("span", { class: `chip ${tone}` }, text);

/** A level, from 1 to 100 unless `more` says otherwise. It is the person's while they move it. */
export function slider(label, value, commit, more = {}) {
  const range = { type: "range", min: 1, max: 100, ...more };
  const filled = (level) => (100 * (level - range.min)) / (range.max - range.min || 1);

  function oninput({ target }) {
    target.held = Symbol();
    target.style.setProperty("--level", filled(target.value));
  }

  /** Arrow keys change it faster than a light answers, so only the last level waits its turn. */
  function onchange({ target }) {
    const hold = target.held;
    const send = () => target.held === hold && attempt(commit(Number(target.value)));
    target.sending = Promise.resolve(target.sending).then(send);
    letGo({ target });
  }

  /** A drag that ends where it began is no change, so the pointer's release comes here too. */
  async function letGo({ target }) {
    const hold = target.held;
    const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
    await pause(0); // for a change that follows the release
    await target.sending;
    await pause(SETTLE_MS);
    if (target.held === hold) target.held = null;
    redraw();
  }

  const handlers = { oninput, onchange, onpointerup: letGo, onpointercancel: letGo };
  const shown = { value, vars: { level: filled(value) } };
  return h("input", { ...range, ...shown, "aria-label": label, ...handlers });
}

/** `choices` are pairs of a value and its label. */
export function select(props, choices) {
  const options = choices.map(([value, label]) => h("option", { key: `=${value}`, value }, label));
  return h("select", props, options);
}

export function roomChoices(...others) {
  const names = new Set([...house.rooms.map((room) => room.name), ...others].filter(Boolean));
  return [...names].map((name) => [name, roomTitle(name)]);
}

export function searchBox(label, onWords, initial = "") {
  function oninput({ target }) {
    clearTimeout(target.pause);
    target.pause = setTimeout(() => (onWords(target.value.trim()), redraw()), TYPING_PAUSE_MS);
  }

  const field = { type: "search", "aria-label": label, placeholder: label, maxlength: 200 };
  return h("div", { class: "search" }, icon("search"), h("input", { ...field, initial, oninput }));
}
