// The button that makes this tab a satellite, and what it heard and answered.

import { tab } from "../satellite/tab.js";
import { checkbox, field, openDialog } from "./dialog.js";
import { h, redraw } from "./dom.js";
import { capital } from "./format.js";
import { house } from "./live.js";
import { button, iconButton, roomChoices, select } from "./parts.js";
import { ringHere, stopRing } from "./rings.js";

const CAPTION_MS = 10_000;
const METER_EVERY_MS = 100;
const JOIN_MS = 10_000;
const JOIN_STEP_MS = 50;
const LABELS = {
  connecting: "Connecting",
  asking: "Cancel",
  listening: "Listening",
  thinking: "Thinking",
  speaking: "Speaking",
  ringing: "Answer",
  call: "Hang up",
};

let showsCaption = false;
let captionEnds;
let metering;
let visits = 0;

tab.addEventListener("change", () => {
  clearTimeout(captionEnds);
  showsCaption = true;
  if (!LABELS[tab.state] && !tab.problem) captionEnds = setTimeout(hideCaption, CAPTION_MS);
  clearInterval(metering);
  if (tab.state === "listening") metering = setInterval(showLevel, METER_EVERY_MS);
  redraw();
});

function showLevel() {
  document.querySelector("#talk").style.setProperty("--level", tab.level.toFixed(1));
}

/** Stopping a ring needs no microphone, and stops it on every speaker. */
export function talk() {
  return isRinging() ? stopRing(ringHere()) : tab.press();
}

const isRinging = () => tab.state === "speaking" && ringHere();

/** Be the speaker of the tab's own room if it has none, or what is set there would ring nowhere. */
export async function ringHereFor(room) {
  const hasSpeaker = house.satellites.some((one) => one.room === room);
  if (room !== tab.room || hasSpeaker || !isSecureContext) return;
  tab.join();
  // The hub knows this room only once the tab is in it.
  for (let waited = 0; tab.state === "connecting" && waited < JOIN_MS; waited += JOIN_STEP_MS) {
    await new Promise((resolve) => setTimeout(resolve, JOIN_STEP_MS));
  }
}

export function microphone() {
  const label = isRinging() ? "Stop ringing" : (LABELS[tab.state] ?? restingLabel());
  const look = `primary ${tab.state} ${tab.streaming ? "streaming" : ""}`;
  return [
    button(label, "microphone", talk, { id: "talk", class: look }),
    iconButton("Microphone settings", "sliders", settings, { disabled: !house.rooms }),
  ];
}

function restingLabel() {
  if (!tab.handsFree) return "Talk";
  return tab.wakeWord ? `Say “${tab.wakeWord.split(" ").map(capital).join(" ")}”` : "Hands-free";
}

export function caption() {
  if (house.visits !== visits && tab.missesTheHub) tab.dismiss(); // it is back
  visits = house.visits;
  const problem = tab.missesTheHub && house.away ? "" : tab.problem; // a banner says that
  if (!showsCaption || !(problem || tab.heard || tab.reply)) return null;
  const said = [h("p", { class: "quiet" }, tab.heard), h("p", {}, tab.reply)];
  const stop = () => (isRinging() ? talk() : tab.endCall());
  return h(
    "div",
    { class: "caption card" },
    h("div", {}, problem ? h("p", { class: "problem" }, problem) : said),
    ["speaking", "ringing"].includes(tab.state)
      ? iconButton(tab.state === "ringing" ? "Decline" : "Stop speaking", "stop", stop)
      : iconButton("Dismiss", "close", () => (tab.dismiss(), hideCaption())),
  );
}

function hideCaption() {
  showsCaption = false;
  redraw();
}

function settings() {
  const rooms = select({ name: "room", initial: tab.room }, roomChoices(tab.room, "browser"));
  openDialog({
    title: "This tab as a satellite",
    content: [
      field("Room", rooms, "“The lights” are this room’s."),
      checkbox("Play timers and announcements here", "speaker", tab.state !== "off"),
      checkbox("Hands-free: listen for the wake word", "handsFree", tab.handsFree),
      h("p", { class: "quiet" }, "Hands-free sends all that the microphone hears to your hub."),
    ],
    submit(form) {
      if (form.get("room") !== tab.room) tab.setRoom(form.get("room"));
      if (form.has("handsFree") !== tab.handsFree) tab.setHandsFree(form.has("handsFree"));
      if (form.has("speaker") || form.has("handsFree")) tab.join();
      else tab.leave();
    },
  });
}
