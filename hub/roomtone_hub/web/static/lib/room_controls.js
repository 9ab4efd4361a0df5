// What a room's card and its own page both show.

import { device, devicesIn } from "./devices.js";
import { h } from "./dom.js";
import { capital, shortName } from "./format.js";
import { icon } from "./icons.js";
import { api, attempt, notify } from "./live.js";
import { chip, iconButton, slider } from "./parts.js";
import { player } from "./player.js";

const TONES = { listening: "live", thinking: "live", speaking: "live", offline: "bad" };

export function stateChip({ state }) {
  const words = state === "muted" ? "Microphone off" : state && capital(state);
  return state && chip(words, TONES[state]);
}

export function climate({ climate: { temperature, humidity }, occupied }) {
  if (!temperature && !humidity && occupied === null) return null;
  const isOld = temperature?.stale || humidity?.stale;
  const digits = temperature?.unit === "°C" ? 1 : 0;
  const degrees = temperature && [
    temperature.value.toFixed(digits),
    h("small", {}, temperature.unit),
  ];
  return h(
    "div",
    { class: "climate" },
    degrees && h("p", { class: `degrees ${temperature.stale ? "quiet" : ""}` }, degrees),
    h(
      "div",
      { class: "quiet" },
      humidity && h("p", {}, icon("drop"), `${humidity.value}% humidity`),
      occupied !== null &&
        h("p", { class: occupied ? "here" : "" }, icon("person"), occupied ? "Occupied" : "Empty"),
      isOld && h("p", {}, icon("warning"), "Not up to date"),
    ),
  );
}

/** A card has room for a few devices and their main controls. A room's own page has them all. */
export function controls(room, most = Infinity) {
  const all = [
    ...room.lights.slice(0, most).map((one) => light(one, room.name)),
    ...devicesIn(room.name)
      .slice(0, most)
      .map((one) => device(one, room.name, most < Infinity)),
    player(room.name),
    room.volume && volume(room),
  ];
  return all.some(Boolean) && h("div", { class: "controls" }, all);
}

function light({ id, name, on, percent, reachable }, room) {
  async function change(body) {
    const turn = await api("POST", "/lights", { id, ...body });
    if (turn.outcome === "failed") notify(turn.reply);
  }

  const toggle = { role: "switch", "aria-checked": on, "aria-label": name, disabled: !reachable };
  const dims = reachable && percent !== null;
  return h(
    "div",
    { key: id, class: `control light ${on ? "on" : ""}` },
    h("button", { ...toggle, onclick: () => attempt(change({ on: !on })) }, icon("bulb")),
    h("span", { class: "name", title: name }, shortName(name, room)),
    dims && slider(`${name} brightness`, percent, (level) => change({ percent: level })),
    h("span", { class: "figure" }, !reachable ? "Away" : !on ? "Off" : dims ? `${percent}%` : "On"),
  );
}

function volume({ name, volume: { percent, muted } }) {
  const change = (body) => api("POST", "/volume", { room: name, ...body });
  const toggle = () => attempt(change({ muted: !muted }));
  return h(
    "div",
    { key: "volume", class: `control volume ${muted ? "" : "on"}` },
    iconButton("Mute", muted ? "muted" : "speaker", toggle, { "aria-pressed": muted }),
    h("span", { class: "name" }, "Volume"),
    slider("Volume", percent, (level) => change({ percent: level })),
    h("span", { class: "figure" }, muted ? "Muted" : `${percent}%`),
  );
}
