// Asking the hub for a change of settings: the form, the PIN if it is needed, and the way back.

import { checkbox, field, input, openDialog } from "../../lib/dialog.js";
import { h } from "../../lib/dom.js";
import { capital, clockTime } from "../../lib/format.js";
import { api, attempt, loadAfresh, notify } from "../../lib/live.js";
import { button, iconButton, roomChoices, row, rows, section, select } from "../../lib/parts.js";

const NEEDS_PIN = 428;
const LONGEST_NOTICE = 120; // more cannot be read before it goes
export const SECRET = { type: "password", autocomplete: "new-password" };
export const PIN = { ...SECRET, inputmode: "numeric", required: true, maxlength: 12 };

/** Resolves once the hub runs with the change, and the page shows it and has said so. */
export async function change(method, path, body) {
  const done = await applied(method, path, body);
  const text = [`${done.summary}.`, ...done.notes].join(" ");
  const isLong = done.notes.length > 0 && text.length > LONGEST_NOTICE;
  notify(isLong ? `${done.summary}.` : text, done.id && (() => undo(done.id)));
  if (isLong)
    openDialog({ title: done.summary, content: done.notes.map((one) => h("p", {}, one)) });
  return done;
}

export const edit = (edits, more) => change("PATCH", "/settings", { edits, ...more });

const undo = async (id) => `${(await applied("POST", "/settings/undo", { id })).summary}.`;

/** The live updates are a moment behind, and a row that is gone must not be pressed meanwhile. */
async function applied(method, path, body) {
  const done = await withPin(method, path, body);
  await loadAfresh();
  return done;
}

async function withPin(method, path, body) {
  try {
    return await api(method, path, body);
  } catch (error) {
    if (error.status !== NEEDS_PIN) throw error;
    return new Promise((resolve, reject) => {
      let answer;
      openForm({
        title: "Enter the PIN",
        action: "Confirm",
        content: [h("p", {}, error.message), input("Present PIN", "pin", PIN)],
        submit: (form) => (answer = api(method, path, { ...body, pin: form.get("pin") })),
      }).addEventListener("close", () => {
        if (answer) resolve(answer);
        else reject(new Error("Nothing was changed, as that needs the PIN."));
      });
    });
  }
}

/** A dialog that says what it is `waiting` for, as a check or a download takes a while. */
export function openForm({ content, submit, waiting = "Checking and applying…", ...rest }) {
  const dialog = openDialog({
    ...rest,
    content: [content, h("p", { class: "quiet waiting", role: "status" })],
    async submit(form) {
      const status = dialog.querySelector(".waiting");
      status.textContent = waiting;
      dialog.querySelector("[role=alert]").textContent = "";
      try {
        await submit(form);
      } catch (error) {
        if (!dialog.open) notify(error.message);
        // On a phone, the reason may be below the fold.
        setTimeout(() => dialog.querySelector(".actions").scrollIntoView({ block: "nearest" }));
        throw labelled(error, dialog.querySelector("form"));
      } finally {
        status.textContent = "";
      }
    },
  });
  return dialog;
}

/** The hub names a key of the config, and the person knows the field by its label. */
function labelled(error, form) {
  const label = (key) => form.elements[key.toLowerCase()]?.labels?.[0].firstChild.textContent;
  return new Error(error.message.replace(/^\w+(?=:| must| is)/, (key) => label(key) || key));
}

/** For what needs no form. It is slow enough to be pressed twice, so the button is held. */
export function pressed(work) {
  return async ({ currentTarget: target }) => {
    if (target.ariaBusy) return;
    target.ariaBusy = "true";
    await attempt(work());
    target.ariaBusy = null;
  };
}

export function languageName(code) {
  try {
    return new Intl.DisplayNames(["en"], { type: "language" }).of(code);
  } catch {
    return code;
  }
}

export const languageChoices = (codes) =>
  codes.map((code) => [code, languageName(code)]).sort((a, b) => a[1].localeCompare(b[1]));

const split = (text, at) =>
  text
    .split(at)
    .map((one) => one.trim())
    .filter(Boolean);

// The fields of a form. Each draws a value of the config, and reads one back from its text.

export const text = (key, label, hint, props = {}) => ({
  key,
  draw: (value) => input(label, key, { initial: value, ...props }, hint),
  read: (typed) => (props.type === "number" ? Number(typed) : typed.trim()),
});

export const named = (label = "Name", hint = "") =>
  text("name", label, hint, { required: true, maxlength: 60 });

export const words = (key, label, hint = "Put commas between them.") => ({
  key,
  draw: (value) => input(label, key, { initial: value?.join(", ") }, hint),
  read: (typed) => split(typed, /[,，、]/),
});

export const lines = (key, label, hint, required = false) => ({
  key,
  draw: (value = []) => {
    const initial = [value].flat().join("\n");
    return field(label, h("textarea", { name: key, rows: 3, required, initial }), hint);
  },
  read: (typed) => split(typed, "\n"),
});

export const flag = (key, label) => ({
  key,
  draw: (value) => checkbox(label, key, Boolean(value)),
  read: Boolean,
});

/** A value that the file has and the choices lack is offered too, so that saving keeps it. */
export const choice = (key, label, choices, hint) => ({
  key,
  draw(value = choices[0]?.[0]) {
    const isKnown = choices.some(([one]) => one === value);
    const all = isKnown ? choices : [...choices, [value, capital(String(value))]];
    return field(label, select({ name: key, initial: value }, all), hint);
  },
  read: (typed) => typed,
});

export const room = (none, hint) => choice("room", "Room", [["", none], ...roomChoices()], hint);

/** The keys whose fields differ from `before`, which is the form's data as it opened. */
export function changedIn(form, fields, before) {
  const changed = fields.filter(({ key }) => form.get(key) !== before?.get(key));
  const orNull = (value) => (value && value.length !== 0 ? value : null);
  return Object.fromEntries(
    changed.map(({ key, read }) => [key, orNull(read(form.get(key) ?? ""))]),
  );
}

/**
 * Add an entry to a list of the config, or change the one that `was` there. Only what the person
 * changed is sent. `fixed` has keys for a new one that no field asks for.
 */
export function entryForm({ key, title, fields, was, fixed, note, password }) {
  const dialog = openForm({
    title,
    content: [
      note && h("p", { class: "quiet" }, note),
      fields.map((one) => one.draw(was?.[one.key])),
      password,
    ],
    submit(form) {
      const value = { ...(!was && fixed), ...changedIn(form, fields, was && before) };
      return edit([{ key, value, was }], { password: form.get("password") ?? "" });
    },
  });
  const before = new FormData(dialog.querySelector("form"));
}

export const addButton = (label, onclick) =>
  button("Add", "plus", onclick, { "aria-label": label });

export const editButton = (name, onclick) => iconButton(`Change ${name}`, "pencil", onclick);

export function removeButton(name, key, was) {
  return iconButton(
    `Remove ${name}`,
    "trash",
    pressed(() => edit([{ key, value: null, was }])),
  );
}

/** Two entries may have one name, and a row's key must be its own. */
export const keyOf = (entry, at) => `${at} ${JSON.stringify(entry)}`;

export function recentChanges({ changes }) {
  const one = ({ id, summary, at }) =>
    row(
      id,
      { title: summary, detail: clockTime(at) },
      button(
        "Undo",
        null,
        pressed(() => undo(id).then(notify)),
        { "aria-label": `Undo: ${summary}` },
      ),
    );
  return changes.length > 0 && section("Recent changes", null, rows(changes.map(one)));
}
