// Things to say in this house, and the names and phrases that it has been taught.

import { h } from "../lib/dom.js";
import { capital, roomTitle } from "../lib/format.js";
import { get, house } from "../lib/live.js";
import { loading, remembered } from "../lib/loading.js";
import { heading, iconButton, roomChoices, row, rows, section, select } from "../lib/parts.js";
import { teachButton } from "../lib/teach.js";
import { tab } from "../satellite/tab.js";
import { edit, pressed } from "./settings/changing.js";

export default function open() {
  const [chosen, choose] = remembered({ room: null });
  let shown = null;

  function room() {
    const names = house.rooms.map((one) => one.name);
    return [chosen.room, tab.room].find((one) => names.includes(one)) ?? names[0] ?? tab.room;
  }

  const load = loading("The examples", async (isLatest) => {
    const settings = house.settings ? get("/settings") : null;
    const [examples, file] = await Promise.all([get("/examples", { room: room() }), settings]);
    if (isLatest()) shown = { ...examples, values: file?.values };
  });

  return () => {
    const unloaded = load(room(), house.settings?.revision, Object.keys(house.lists));
    const onchange = ({ target }) => choose({ room: target.value });
    return [
      heading(
        "What can I say?",
        "Other words that mean the same usually work too.",
        select({ "aria-label": "Room", value: room(), onchange }, roomChoices(room())),
      ),
      unloaded,
      shown?.values && taught(shown.values, room()),
      shown && h("div", { class: "topics" }, topics(shown), notSetUp(shown)),
    ];
  };
}

function topics({ topics, language }) {
  return topics.map(({ title, examples }) => {
    const items = examples.map((text) => h("li", {}, capital(text)));
    return section(capital(title), null, h("ul", { class: "sayings", lang: language }, items));
  });
}

function notSetUp({ not_set_up, has_assistant }) {
  const lacking = [!has_assistant && "answer general questions, with a language model", ...not_set_up];
  const items = lacking.filter(Boolean).map((one) => h("li", { class: "quiet" }, capital(one)));
  const settings = house.settings && h("a", { class: "button", href: "#/settings" }, "Set up");
  const rest = h("p", { class: "quiet none" }, "What Settings lacks is set in the config file.");
  return items.length > 0 && section("Not set up yet", settings, h("ul", {}, items), rest);
}

function taught(values, room) {
  const aliases = ["room", "device", "virtual_light"].flatMap((key) =>
    values[key].flatMap((was) => [was.aliases ?? []].flat().map((one) => alias(key, was, one))),
  );
  const phrases = values.routine.filter((one) => one.say && !one.when).map(phrase);
  const none = "Nothing yet. When it gets you wrong, open that turn in Turns, and press Teach it.";
  return section("Your names and phrases", teachButton("", room), rows([...phrases, ...aliases], none));
}

function alias(key, was, words) {
  const left = [was.aliases].flat().filter((one) => one !== words);
  const hasMore = Object.keys(was).some((one) => !["name", "room", "aliases"].includes(one));
  const isSpent = key === "device" && !left.length && !hasMore;
  const value = isSpent ? null : { aliases: left.length ? left : null };
  const detail = [`Another name for ${capital(was.name)}`, was.room && roomTitle(was.room)];
  return lesson(words, detail, { key, was, value });
}

function phrase(was) {
  const detail = [capital([was.do].flat().join(", ")), was.room && roomTitle(was.room)];
  return lesson([was.say].flat().join("”, “"), detail, { key: "routine", was, value: null });
}

function lesson(words, detail, removal) {
  const remove = pressed(() => edit([removal]));
  const button = iconButton(`Remove “${words}”`, "trash", remove);
  return row(JSON.stringify([words, removal.was]), { title: `“${words}”`, detail }, button);
}
