// What the hub connects to. A secret is typed in here, and never comes back.

import { input } from "../../lib/dialog.js";
import { h } from "../../lib/dom.js";
import { capital } from "../../lib/format.js";
import { api, attempt, get, house } from "../../lib/live.js";
import { button, chip, iconButton, row, rows, section } from "../../lib/parts.js";
import * as form from "./changing.js";

const ADDRESS = { inputmode: "url", autocapitalize: "off", spellcheck: "false" };

const connect = (service, body) => form.change("PUT", `/settings/connections/${service}`, body);
const note = (text) => h("p", { class: "quiet" }, text);

/** A row for something that the hub watches, by the name of its part in `house.connectors`. */
function watched(key, part, { title, detail }, ...buttons) {
  const status =
    part && house.connectors.find((one) => one.name.toLowerCase() === part.toLowerCase());
  const mark = status && chip(status.ok ? "Working" : "Trouble", status.ok ? "good" : "bad");
  const more = status && h("p", { class: status.ok ? "quiet" : "problem" }, status.detail);
  return row(key, { title: [title, " ", mark], detail, more }, buttons);
}

function disconnectButton(service, title) {
  const forget = () => form.change("DELETE", `/settings/connections/${service}`);
  return iconButton(`Disconnect ${title}`, "trash", form.pressed(forget));
}

function serviceRow(service, title, address, about, open) {
  if (!address) {
    return row(
      service,
      { title, detail: about },
      button("Connect", null, () => open(), { "aria-label": `Connect ${title}` }),
    );
  }
  const again = iconButton(`Connect ${title} again`, "pencil", () => open(address));
  return watched(
    service,
    service,
    { title, detail: address },
    again,
    disconnectButton(service, title),
  );
}

export function bridges({ connections }) {
  const homeAssistant = (initial) =>
    form.openForm({
      title: "Connect Home Assistant",
      action: "Connect",
      content: [
        input("Address", "address", {
          ...ADDRESS,
          initial,
          required: true,
          placeholder: "192.168.1.30:8123",
        }),
        input(
          "Token",
          "token",
          { ...form.SECRET, required: true },
          "As an administrator, open your profile there, then Security, and create a long-lived access token.",
        ),
      ],
      submit: (data) => connect("home-assistant", Object.fromEntries(data)),
    });
  const hue = (initial) =>
    form.openForm({
      title: "Connect Hue",
      action: "Connect",
      waiting: "Press the round button on the bridge now. This waits for a minute.",
      content: input(
        "The bridge’s address",
        "address",
        { ...ADDRESS, initial },
        "Leave it empty to search the network.",
      ),
      submit: (data) => connect("hue", Object.fromEntries(data)),
    });
  return section(
    "Lights and devices",
    null,
    rows([
      serviceRow(
        "home-assistant",
        "Home Assistant",
        connections["home-assistant"],
        "All that it exposes to Assist",
        homeAssistant,
      ),
      serviceRow("hue", "Hue", connections.hue, "The lights, scenes and sensors of a bridge", hue),
    ]),
  );
}

export function languageModel({ models }) {
  const search = () =>
    form.openForm({
      title: "Connect a language model",
      action: "Find models",
      waiting: "Looking…",
      content: [
        input(
          "Address",
          "url",
          ADDRESS,
          "Any OpenAI-compatible server. Leave it empty to look for Ollama, LM Studio and llama.cpp on the hub.",
        ),
        input("API key", "key", form.SECRET, "If the server needs one."),
      ],
      async submit(data) {
        choose(
          await api("POST", "/settings/llm-models", Object.fromEntries(data)),
          data.get("key"),
        );
      },
    });

  function choose(offered, key) {
    offered.sort((a, b) => b.stays_home - a.stays_home);
    const label = (one) =>
      one.stays_home ? one.name : `${one.name} (what you ask leaves your home)`;
    form.openForm({
      title: "Choose a model",
      action: "Check and save",
      waiting: "Asking it a few things. A model that must load first can take minutes.",
      content: form
        .choice(
          "at",
          "Model",
          offered.map((one, at) => [String(at), label(one)]),
        )
        .draw(),
      submit(data) {
        const { url, name } = offered[data.get("at")];
        return connect("llm", { url, name, key });
      },
    });
  }

  const saved = models.filter((one) => !one.is_in_the_file);
  const entries = models.map((one, at) =>
    watched(
      form.keyOf(one, at),
      `LLM ${one.name}`,
      {
        title: one.name,
        detail: one.is_in_the_file && "Set in the config file",
      },
      one === saved[0] && disconnectButton("llm", saved.map(({ name }) => name).join(" and ")),
    ),
  );
  const add = button("Connect", null, search, { "aria-label": "Connect a language model" });
  return section(
    "Language model",
    add,
    rows(entries, "For conversation, general questions and research."),
  );
}

export function music({ values, has_spotify }) {
  function folder(key, title, name) {
    const was = values[key];
    const set = (value) => form.edit([{ key, value, was }]);
    const open = () =>
      form.openForm({
        title: capital(name),
        content: input("Its path on the hub", "path", {
          initial: was,
          required: true,
          placeholder: "~/Music",
        }),
        submit: (data) => set(data.get("path").trim()),
      });
    const buttons = was
      ? [
          form.editButton(`the ${name}`, open),
          iconButton(
            `Remove the ${name}`,
            "trash",
            form.pressed(() => set(null)),
          ),
        ]
      : button("Choose", null, open, { "aria-label": `Choose the ${name}` });
    return watched(
      key,
      was && "Music folder",
      { title, detail: was ?? "A folder on the hub" },
      buttons,
    );
  }

  function listed(thing, hint) {
    const key = `music.${thing}`;

    function open(was) {
      const fields = [
        form.named(),
        hiddenAddress("url", "Address", hint, was),
        form.words("aliases", "Other names"),
      ];
      form.entryForm({ key, title: `${was ? "Change the" : "Add a"} ${thing}`, fields, was });
    }

    const entries = values[key].map((one, at) =>
      row(
        form.keyOf([key, one], at),
        { title: one.name, detail: [capital(thing), one.url] },
        form.editButton(one.name, () => open(one)),
        form.removeButton(one.name, key, one),
      ),
    );
    return [
      button(capital(thing), "plus", () => open(), { "aria-label": `Add a ${thing}` }),
      entries,
    ];
  }

  const [addStation, stations] = listed("station", "Of the stream, or of its playlist.");
  const [addPodcast, podcasts] = listed("podcast", "Of its RSS feed.");
  const about = "With Premium, and an app of your own";
  return section(
    "Music",
    h("div", { class: "actions" }, addStation, addPodcast),
    rows([
      folder("music.folder", "Your own music", "music folder"),
      folder("music.audiobooks", "Audiobooks", "audiobook folder"),
      serviceRow("spotify", "Spotify", has_spotify && "Signed in", about, () => attempt(spotify())),
      ...stations,
      ...podcasts,
    ]),
  );
}

async function spotify() {
  const { advice } = await get("/settings/spotify-sign-in");
  form.openForm({
    title: "Connect Spotify",
    action: "Next",
    content: [advice.map(note), input("The app’s client ID", "client_id", { required: true })],
    async submit(data) {
      const { address } = await api("POST", "/settings/spotify-sign-in", Object.fromEntries(data));
      const link = h(
        "a",
        { href: address, target: "_blank", rel: "noreferrer" },
        "Agree at Spotify",
      );
      form.openForm({
        title: "Sign in to Spotify",
        action: "Connect",
        content: [
          h("p", {}, link, ". The browser then goes to a page at 127.0.0.1 that does not load."),
          input("That page’s whole address", "address", { ...ADDRESS, required: true }),
        ],
        submit: (pasted) => connect("spotify", Object.fromEntries(pasted)),
      });
    },
  });
}

export function accounts(settings) {
  return [calendars(settings), mail(settings)];
}

function mail(settings) {
  const { mailbox: mailboxes, contact: contacts } = settings.values;
  const address = form.text("address", "Mail address", "", { type: "email", required: true });

  function openMailbox(was) {
    const fields = [
      form.named("Name", "As you would say it, such as “family”."),
      whose(settings),
      address,
      form.text("imap", "IMAP server", "", {
        ...ADDRESS,
        required: true,
        placeholder: "imap.example.org",
      }),
      form.text("smtp", "SMTP server", "Without one, nothing can be sent.", ADDRESS),
      form.text("username", "User name", "If it is not the address.", { autocapitalize: "off" }),
    ];
    const title = was ? "Change the mailbox" : "Add a mailbox";
    form.entryForm({ key: "mailbox", title, fields, was, password: passwordField(was) });
  }

  function openContact(was) {
    const fields = [form.named(), address, form.words("aliases", "Other names"), whose(settings)];
    const title = was ? "Change the contact" : "Add a contact";
    form.entryForm({ key: "contact", title, fields, was, note: "Mail is sent only to contacts." });
  }

  const entry = (key, open) => (one, at) =>
    watched(
      form.keyOf([key, one], at),
      `${key} ${one.name}`,
      { title: one.name, detail: [capital(key), one.address, one.person] },
      form.editButton(one.name, () => open(one)),
      form.removeButton(one.name, key, one),
    );
  const add = (label, open) =>
    button(label, "plus", () => open(), { "aria-label": `Add a ${label.toLowerCase()}` });
  return section(
    "Mail",
    h(
      "div",
      { class: "actions" },
      add("Mailbox", openMailbox),
      mailboxes.length > 0 && add("Contact", openContact),
    ),
    rows(
      [
        ...mailboxes.map(entry("mailbox", openMailbox)),
        ...contacts.map(entry("contact", openContact)),
      ],
      "To hear what has come, and send a few words.",
    ),
  );
}

function whose({ values }) {
  const people = values.person.map(({ name }) => [name, name]);
  return form.choice("person", "Whose", [["", "The household’s"], ...people]);
}

function passwordField(was) {
  const hint = was
    ? "Leave it empty to keep the saved one. A new name or server needs it again."
    : "Many services need an app password.";
  return input("Password", "password", { ...form.SECRET, required: !was }, hint);
}

/** The hub shows only the host of such an address, so the field starts empty. */
function hiddenAddress(key, label, hint, was) {
  const kept = was && `Leave it empty to keep the one at ${was[key]}.`;
  const field = form.text(key, label, kept || hint, { ...ADDRESS, required: !was });
  return { ...field, draw: () => field.draw() };
}

function calendars(settings) {
  const KINDS = [
    ["url", "A link to an ICS file (Google, Outlook, iCloud), to read"],
    ["caldav", "A CalDAV account (Nextcloud, Fastmail, iCloud), to read and change"],
    ["entity", "A calendar of Home Assistant"],
  ];

  function open(kind, was) {
    const source = {
      url: [hiddenAddress("url", "Link", "The calendar’s secret address, in iCal format.", was)],
      caldav: [
        hiddenAddress("caldav", "Server", "Such as https://caldav.icloud.com.", was),
        form.text("username", "User name", "", { required: true, autocapitalize: "off" }),
      ],
      entity: [
        form.text("entity", "Entity", "", { required: true, placeholder: "calendar.family" }),
      ],
    };
    const fields = [
      form.named("Name", "As you would say it, such as “work”."),
      whose(settings),
      ...source[kind],
    ];
    const title = was ? "Change the calendar" : "Add a calendar";
    form.entryForm({
      key: "calendar",
      title,
      fields,
      was,
      password: kind === "caldav" && passwordField(was),
    });
  }

  const choose = () =>
    form.openForm({
      title: "Add a calendar",
      action: "Next",
      content: form.choice("kind", "Where it is", KINDS).draw(),
      submit: (data) => open(data.get("kind")),
    });
  const entries = settings.values.calendar.map((one, at) => {
    const [kind] = KINDS.find(([key]) => key in one);
    return watched(
      form.keyOf(one, at),
      `calendar ${one.name}`,
      { title: one.name, detail: [one.person, one[kind]] },
      form.editButton(one.name, () => open(kind, one)),
      form.removeButton(one.name, "calendar", one),
    );
  });
  return section(
    "Calendars",
    form.addButton("Add a calendar", choose),
    rows(entries, "To ask what is on, and add events."),
  );
}
