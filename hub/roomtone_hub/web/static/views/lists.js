// The shopping list, the notes, and any other list.

import { input, openDialog } from "../lib/dialog.js";
import { h } from "../lib/dom.js";
import { capital } from "../lib/format.js";
import { api, attempt, house } from "../lib/live.js";
import { button, empty, heading, iconButton, row, rows, section } from "../lib/parts.js";

const MAX_LENGTH = 1000;

export default function open() {
  return () => {
    const lists = Object.entries(house.lists).sort(([one], [other]) => one.localeCompare(other));
    return [
      heading("Lists", "Kept by voice, or here.", button("New list", "plus", startList)),
      lists.length
        ? h("div", { class: "grid" }, lists.map(list))
        : empty("list", "No lists yet", "Say “add milk to the shopping list”, or start one here."),
    ];
  };
}

function startList() {
  openDialog({
    title: "New list",
    action: "Start",
    content: input("Name", "name", { required: true, maxlength: 60, placeholder: "shopping" }),
    submit: (form) => api("POST", "/lists", { name: form.get("name") }),
  });
}

function list([name, items]) {
  const change = (body, said) => api("PATCH", "/lists", { name, ...body }, said);
  const path = `/lists?${new URLSearchParams({ name })}`;
  const remove = () => attempt(api("DELETE", path, null, `Deleted the list “${name}”.`));

  /** The field is free for the next item at once, and gets this one back if it is refused. */
  function onsubmit(event) {
    event.preventDefault();
    const box = event.target.elements.words;
    const add = box.value.trim();
    box.value = "";
    const giveBack = (error) => ((box.value ||= add), Promise.reject(error));
    if (add) attempt(change({ add }).catch(giveBack));
  }

  const box = {
    name: "words",
    autocomplete: "off",
    maxlength: MAX_LENGTH,
    placeholder: "Add an item",
  };
  return section(
    capital(name),
    iconButton(`Delete the list ${name}`, "trash", remove),
    rows(
      items.map((text) => item(text, change)),
      "Nothing on it.",
    ),
    h(
      "form",
      { class: "adder", onsubmit },
      h("input", { ...box, "aria-label": `Add to ${name}` }),
      iconButton("Add", "plus", null, { type: "submit" }),
    ),
  );
}

function item(text, change) {
  const tick = () => attempt(change({ remove: text }, `Ticked off: ${text}`));
  const edit = () =>
    openDialog({
      title: "Edit the item",
      content: input("Item", "words", { initial: text, required: true, maxlength: MAX_LENGTH }),
      submit: (form) => change({ remove: text, add: form.get("words") }),
    });
  const lead = iconButton(`Tick off ${text}`, "check", tick, { class: "plain tick" });
  return row(text, { lead, title: text }, iconButton(`Edit ${text}`, "pencil", edit));
}
