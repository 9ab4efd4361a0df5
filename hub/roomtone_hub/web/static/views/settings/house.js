// Rooms, people, routines, and the names and guards of devices.

import { input } from "../../lib/dialog.js";
import { h } from "../../lib/dom.js";
import { capital, roomTitle } from "../../lib/format.js";
import { roomChoices, row, rows, section } from "../../lib/parts.js";
import * as form from "./changing.js";

const also = (aliases) => aliases?.length > 0 && `Also ${aliases.map(quoted).join(", ")}`;
const quoted = (text) => `“${text}”`;
const plain = (name = "") => name.normalize().toLowerCase().split(/\s+/).join(" ").trim();
const aliases = form.words("aliases", "Other names");

const language = ({ languages }) =>
  form.choice("language", "Language", [["", "The house’s"], ...form.languageChoices(languages)]);

/** A card for one list of the config. `describe` gives an entry's title and its details. */
function listCard(settings, { key, title, thing, none, fields, describe }) {
  const open = (was) =>
    form.entryForm({
      key,
      title: `${was ? "Change the" : "Add a"} ${thing}`,
      fields: fields(),
      was,
    });
  const entries = settings.values[key].map((entry, at) => {
    const [name, ...detail] = describe(entry);
    const buttons = [form.editButton(name, () => open(entry)), form.removeButton(name, key, entry)];
    return row(form.keyOf(entry, at), { title: name, detail }, buttons);
  });
  return section(
    title,
    form.addButton(`Add a ${thing}`, () => open()),
    rows(entries, none),
  );
}

/** A room that a satellite or a service brought has no entry until something is set for it. */
export function rooms(settings) {
  const fields = () => [
    form.text("floor", "Floor", "Then “the lights upstairs” works.", {
      placeholder: "upstairs",
      maxlength: 60,
    }),
    aliases,
    language(settings),
    form.flag("drop_in", "A call opens here with nobody answering"),
  ];

  function one({ name, floor, aliases }) {
    const was = settings.values.room.find((entry) => plain(entry.name) === plain(name));
    const title = roomTitle(name);
    const open = () =>
      form.entryForm({ key: "room", title, fields: fields(), was, fixed: { name } });
    const detail = [
      floor && capital(floor),
      also(aliases),
      was?.language && form.languageName(was.language),
    ];
    return row(
      name,
      { title, detail },
      form.editButton(title, open),
      was && form.removeButton(title, "room", was),
    );
  }

  const add = () =>
    form.entryForm({ key: "room", title: "Add a room", fields: [form.named(), ...fields()] });
  return section(
    "Rooms",
    form.addButton("Add a room", add),
    rows(settings.rooms.map(one), "None yet."),
  );
}

export const people = (settings) =>
  listCard(settings, {
    key: "person",
    title: "People",
    thing: "person",
    none: "Add who lives here, to reach them by name and to limit what a child can do.",
    fields: () => [
      form.named(),
      form.room("None", "Where announcements reach them."),
      language(settings),
      form.words("groups", "Groups", "Names that reach several people, such as “parents”."),
      form.flag("child", "A child, who cannot open doors or erase things"),
    ],
    describe: (one) => [
      one.name,
      one.child && "Child",
      one.room && roomTitle(one.room),
      one.language && form.languageName(one.language),
      one.groups?.join(", "),
    ],
  });

export const routines = (settings) =>
  listCard(settings, {
    key: "routine",
    title: "Routines",
    thing: "routine",
    none: "A phrase of your own, a time or an event can run several commands.",
    fields: () => [
      form.lines("say", "Phrases", "One on each line, such as “good night”."),
      form.text(
        "when",
        "Or when",
        "Such as “7:30 on weekdays”, “sunset” or “the back door opens”.",
      ),
      form.lines("do", "Commands", "One on each line, as you would say them.", true),
      form.text("reply", "Reply", "Without one, it says what it did."),
      form.room("Every room"),
      form.text("between", "Only between", "Limits “when” to these hours.", {
        placeholder: "22:00-07:00",
      }),
    ],
    describe: (one) => [
      one.say ? quoted([one.say].flat()[0]) : capital(one.when ?? "Routine"),
      one.say && one.when,
      [one.do].flat().join(", "),
      one.room && roomTitle(one.room),
    ],
  });

export const pretendLights = (settings) =>
  listCard(settings, {
    key: "virtual_light",
    title: "Pretend lights",
    thing: "pretend light",
    none: "They exist only in the hub, to try it out.",
    fields: () => [form.named(), anyRoom(), aliases],
    describe: (one) => [one.name, roomTitle(one.room), also(one.aliases)],
  });

function anyRoom() {
  const box = { required: true, maxlength: 60, list: "known-rooms", placeholder: "kitchen" };
  const known = h(
    "datalist",
    { id: "known-rooms" },
    roomChoices().map(([value]) => h("option", { value })),
  );
  return {
    ...form.text("room"),
    draw: (initial) => [
      input("Room", "room", { ...box, initial }, "One of the house’s, or a new one."),
      known,
    ],
  };
}

export function devices(settings) {
  const fields = [
    aliases,
    form.flag("confirm", "Ask for a yes before any change"),
    form.flag("door", "It lets people in, so treat it as a door"),
    form.flag("may_open", "As a door or a lock, it may be opened with the PIN"),
  ];
  const labelOf = ({ name, room }) => (room ? `${name} (${room})` : name);
  const open = (fixed, was) =>
    form.entryForm({ key: "device", title: labelOf(fixed), fields, was, fixed });

  function choose() {
    const choices = settings.devices.map((one, at) => [String(at), labelOf(one)]);
    choices.sort((a, b) => a[1].localeCompare(b[1]));
    form.openForm({
      title: "Name or guard a device",
      action: "Next",
      content: form.choice("device", "Device", choices).draw(),
      submit(data) {
        const { name, room } = settings.devices[data.get("device")];
        const isIts = (one) =>
          plain(one.name) === plain(name) && [plain(room), ""].includes(plain(one.room));
        open({ name, room: room || null }, settings.values.device.find(isIts));
      },
    });
  }

  const entries = settings.values.device.map((one, at) => {
    const detail = [
      also(one.aliases),
      one.confirm && "Asks first",
      one.door && "A door",
      one.may_open && "Opens with the PIN",
    ];
    const title = labelOf(one);
    const buttons = [
      form.editButton(title, () => open(one, one)),
      form.removeButton(`the settings of ${title}`, "device", one),
    ];
    return row(form.keyOf(one, at), { title, detail }, buttons);
  });
  const add = settings.devices.length > 0 && form.addButton("Name or guard a device", choose);
  return section(
    "Device names and guards",
    add,
    rows(entries, "Give a device another name, or have it ask first."),
  );
}
