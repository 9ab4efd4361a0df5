// Whatever rings in the house is on every view, with a way to stop it.

import { tab } from "../satellite/tab.js";
import { h } from "./dom.js";
import { roomTitle } from "./format.js";
import { icon } from "./icons.js";
import { api, attempt, house } from "./live.js";
import { button } from "./parts.js";

/** While the hub is away, nobody knows. */
const ringing = () => (house.away ? [] : (house.rings ?? []));

export const ringHere = () =>
  tab.state !== "off" && ringing().find((one) => one.sounds_in === tab.room);

export const stopRing = ({ id }) => attempt(api("POST", `/rings/${id}/stop`));

export const rings = () => ringing().map(banner);

function banner(ring) {
  const canJoin = ring.sounds_in === null && tab.state === "off" && isSecureContext;
  const words = [h("p", {}, ring.text || "Time is up."), h("p", { class: "quiet" }, where(ring))];
  return h(
    "div",
    { key: ring.id, class: "banner ring" },
    icon("bell"),
    h("div", { class: "words" }, words),
    h(
      "div",
      { class: "actions" },
      canJoin && button("Turn on sound", "speaker", () => tab.join()),
      button("Stop", "stop", () => stopRing(ring), { class: "primary" }),
    ),
  );
}

function where({ room, sounds_in }) {
  if (sounds_in !== null) return `Ringing: ${roomTitle(sounds_in)}`;
  const why = `${room ? `${roomTitle(room)}: it` : "It"} is silent, as no speaker is connected.`;
  if (tab.state !== "off") return `${why} This tab will ring in a few seconds.`;
  return isSecureContext ? `${why} A tab makes no sound until you turn it on.` : why;
}
