// A device of any kind. The hub says which controls it has, so a plug-in's kind needs nothing here.

import { h, redraw } from "./dom.js";
import { capital, shortName } from "./format.js";
import { icon } from "./icons.js";
import { api, attempt, house, notify } from "./live.js";
import { button, roomChoices, select, slider } from "./parts.js";

const FIELDS = { percent: level, degrees: typed, number: typed, text: typed, option, room: option };

export function device(one, room, mainOnly) {
  async function send(command, value) {
    const turn = await api("POST", "/device-commands", { id: one.id, command, value });
    if (turn.outcome === "failed") notify(turn.reply);
    else if (turn.outcome === "done" && !one.facts.length) notify(turn.reply); // nothing else shows
  }

  function press({ command, label }) {
    const props = { "aria-label": `${capital(label)}: ${one.name}` };
    return button(capital(label), null, () => attempt(send(command)), props);
  }

  function setting(control) {
    const name = `${one.name} ${control.label}`;
    const field = FIELDS[control.takes](control, name, (value) => send(control.command, value));
    const label = h("span", { class: "quiet" }, capital(control.label));
    return h("div", { key: control.command, class: "setting" }, label, field);
  }

  const shown = one.reachable ? one.controls.filter((each) => each.main || !mainOnly) : [];
  const buttons = shown.filter((each) => !each.takes).map(press);
  const facts = capital(one.facts.join(" · ") || one.kind);
  return h(
    "div",
    { key: one.id, class: `device ${one.on ? "on" : ""}`, role: "group", "aria-label": one.name },
    h(
      "div",
      { class: "control" },
      one.on === null ? badge(one) : toggle(one, send),
      h(
        "div",
        { class: "name" },
        h("p", { title: one.name }, shortName(one.name, room)),
        h("p", { class: "quiet" }, facts),
      ),
      buttons.length > 0 && h("div", { class: "actions" }, buttons),
    ),
    shown.filter((each) => each.takes).map(setting),
  );
}

function badge({ is_a_way_in, controls }) {
  const picture = is_a_way_in ? "lock" : controls.length ? "sliders" : "signal";
  return h("span", { class: "badge" }, icon(picture));
}

function toggle({ name, on, reachable }, send) {
  const props = { role: "switch", "aria-checked": on, "aria-label": name, disabled: !reachable };
  return button("", "power", () => attempt(send(on ? "off" : "on")), props);
}

function level({ value, low, high, step }, name, commit) {
  const range = { min: low, max: high, step: Math.floor(step) || 1 };
  const figure = h("span", { class: "figure" }, value !== null && `${Math.round(value)}%`);
  return [slider(name, value ?? 0, commit, range), figure];
}

/** It is the person's while they are in it. Enter or leaving it sends it, and an arrow does not. */
function typed({ takes, value, low, high, unit }, name, commit) {
  async function finish({ target }) {
    const isChanged = target.held && target.value !== "" && target.value !== String(value);
    const entered = takes === "text" ? target.value : Number(target.value);
    target.held = false;
    await (isChanged ? attempt(commit(entered)) : redraw());
  }

  const kind = takes !== "text" && { type: "number", min: low, max: high, step: "any" };
  const handlers = {
    oninput: ({ target }) => (target.held = true),
    onkeydown: (event) => void (event.key === "Enter" && finish(event)),
    onblur: finish,
  };
  const box = { ...kind, value: value ?? "", "aria-label": name, enterkeyhint: "done" };
  return [h("input", { ...box, ...handlers }), unit && h("span", { class: "figure" }, unit)];
}

/** A vacuum with no map of its own takes any of the house's rooms. */
function option({ options, value }, name, commit) {
  const written = (one) => [one, capital(one.replaceAll("_", " "))];
  const choices = options.length ? options.map(written) : roomChoices();
  const isChosen = options.includes(value);
  const onchange = ({ target }) => target.value && attempt(commit(target.value));
  const props = { value: isChosen ? value : "", "aria-label": name, onchange };
  return select(props, isChosen ? choices : [["", "Choose"], ...choices]);
}

export const devicesIn = (room) => (Object.hasOwn(house.devices, room) ? house.devices[room] : []);
