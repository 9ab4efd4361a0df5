// The config file as cards: all at once, or a few at a time as the first-run guide.

import { h } from "../lib/dom.js";
import { api, attempt, get, house, reloading } from "../lib/live.js";
import { button, empty, heading } from "../lib/parts.js";
import { recentChanges } from "./settings/changing.js";
import { general, phones, pin } from "./settings/general.js";
import { devices, people, pretendLights, rooms, routines } from "./settings/house.js";
import { accounts, bridges, languageModel, music } from "./settings/services.js";

const STEPS = [
  [
    "Welcome",
    "Check how your house speaks and keeps time. Anything can be changed later.",
    general,
  ],
  [
    "Lights and devices",
    "Connect what you have, or try it with a pretend light.",
    bridges,
    pretendLights,
  ],
  [
    "Rooms and people",
    "Rooms come with your devices. Add floors, other names and who lives here.",
    rooms,
    people,
  ],
  [
    "More, if you like",
    "None of this is needed for lights, timers and lists.",
    languageModel,
    music,
    accounts,
  ],
  ["Try it", "Your house is ready.", tryIt, phones],
];

export default function open({ rest }) {
  let settings = null;
  let failure = "";
  const load = reloading(async (isLatest) => {
    const result = await get("/settings").catch((error) => error);
    if (!isLatest()) return;
    failure = result instanceof Error ? result.message : "";
    if (!failure) settings = result;
  });

  return () => {
    if (!house.settings) {
      const why = "Only a hub that “roomtone serve” started can be changed from here.";
      return [heading("Settings"), empty("gear", "These settings are fixed", why)];
    }
    load(house.settings.revision);
    const content = STEPS[rest - 1] ? guide(Number(rest), settings) : everything(settings);
    return [content, failure && h("p", { class: "problem", role: "alert" }, failure)];
  };
}

function everything(settings) {
  const stack = (...cards) =>
    h(
      "div",
      { class: "stack" },
      cards.map((card) => card(settings)),
    );
  const guide = h("a", { class: "button", href: "#/settings/1" }, "Guide");
  return [
    heading(
      "Settings",
      house.settings.is_applying
        ? "A change is being applied…"
        : settings && `Kept in ${settings.file}, which you can also edit by hand.`,
      guide,
    ),
    settings &&
      h(
        "div",
        { class: "grid wide settings" },
        stack(general, rooms, people, routines, devices, pretendLights),
        stack(bridges, languageModel, music, accounts, pin, phones, recentChanges),
      ),
  ];
}

function guide(number, settings) {
  const [title, text, ...cards] = STEPS[number - 1];

  /** A house with a config file is not led here again. */
  async function leaveFor(address) {
    if (house.settings.is_new) await api("PATCH", "/settings", { edits: [] });
    location.hash = address;
  }

  const go = (label, address, props) =>
    button(label, null, () => attempt(leaveFor(address)), props);
  const isLast = number === STEPS.length;
  return h(
    "div",
    { class: "stack guide settings" },
    h("p", { class: "quiet" }, `Step ${number} of ${STEPS.length}`),
    heading(title, text),
    settings && cards.map((card) => card(settings)),
    h(
      "div",
      { class: "actions" },
      number > 1 ? go("Back", `#/settings/${number - 1}`) : go("Skip the guide", "#/rooms"),
      go(isLast ? "Finish" : "Next", isLast ? "#/rooms" : `#/settings/${number + 1}`, {
        class: "primary",
      }),
    ),
  );
}

function tryIt({ devices, in_use }) {
  const light = devices.find((one) => one.kind === "light");
  const examples = [
    light && `turn on the ${light.name.toLowerCase()}`,
    "set a timer for ten seconds",
  ];
  const language = in_use.language === "en" ? "" : ", in your language";
  return h(
    "section",
    { class: "card stack", "aria-label": "Say something" },
    h("p", {}, "Press ", h("strong", {}, "Talk"), `, allow the microphone, and say${language}:`),
    examples.filter(Boolean).map((text) => h("p", { class: "example" }, `“${text}”`)),
    h(
      "p",
      {},
      "To talk from another room, ",
      h("a", { href: "#/satellites/pair" }, "pair a satellite"),
      ".",
    ),
  );
}
