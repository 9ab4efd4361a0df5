// All that is connected to the hub: satellites, outside services, and browsers.

import { confirm, copyable, input, openDialog } from "../lib/dialog.js";
import { h, redraw } from "../lib/dom.js";
import { capital, dayName, roomTitle, unix } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { api, attempt, get, house, notify, now, reloading } from "../lib/live.js";
import { askToSignOut } from "../lib/menu.js";
import {
  button,
  chip,
  heading,
  iconButton,
  roomChoices,
  row,
  rows,
  section,
} from "../lib/parts.js";

const KINDS = {
  approved: "Stock device",
  stock: "In the config file",
  temporary: "Temporary",
  tab: "Browser tab",
};
const WEAK_DBM = -70;
const BROWSERS_EVERY_S = 5; // another may sign in or out, and the hub does not tell

export default function open({ rest }) {
  const nearby = { devices: null, isSearching: false };
  let [signIns, signedOut, wantsToPair] = [[], 0, rest === "pair"];
  const load = reloading(async () => (signIns = await get("/sign-ins")));
  const endSignIn = (id) => api("DELETE", `/sign-ins/${id}`).then(() => (signedOut += 1));

  return () => {
    load(signedOut, Math.floor(now() / BROWSERS_EVERY_S));
    if (wantsToPair) setTimeout(pair); // once the heading has had the focus
    wantsToPair = false;
    const online = house.satellites.filter((one) => one.online).length;
    const none = "None yet. A Raspberry Pi, an ESP32 or a spare laptop can be one.";
    const browsers = signIns.map((one) => browser(one, endSignIn));
    return [
      heading(
        "Satellites",
        house.satellites.length > 0 && `${online} of ${house.satellites.length} online`,
        button("Pair a satellite", "plus", pair, { class: "primary" }),
      ),
      h(
        "div",
        { class: "grid wide" },
        section("In the house", null, rows(house.satellites.map(satellite), none)),
        h(
          "div",
          { class: "stack" },
          discovered(nearby),
          section(
            "Connectors",
            null,
            rows(
              house.connectors.map(connector),
              "None yet. Add one under Settings.",
            ),
          ),
          section(
            "Browsers",
            button("Sign in another", null, () => attempt(inviteBrowser())),
            rows(browsers),
          ),
        ),
      ),
    ];
  };
}

const badge = (picture) => h("span", { class: "badge" }, icon(picture));

function satellite(one) {
  const path = `/satellites/${encodeURIComponent(one.name)}`;
  const edit = () =>
    openDialog({
      title: "Rename or move",
      content: [nameField(one.name, true), roomField(one.room)],
      submit(form) {
        const changed = [...form].filter(([key, value]) => value !== one[key]);
        return changed.length && api("PATCH", path, Object.fromEntries(changed));
      },
    });
  const warning = "It is cut off at once, and stays out until you add it again.";
  const remove = () => api("DELETE", path, null, `Revoked ${one.name}.`);
  const revoke = () => confirm(`Revoke ${one.name}?`, warning, "Revoke", remove);
  const trouble = one.fault ?? one.away_because;
  return row(
    `${one.kind} ${one.name}`,
    {
      lead: badge(one.kind === "tab" ? "screen" : "signal"),
      title: [
        one.name,
        " ",
        health(one),
        " ",
        one.signal_dbm < WEAK_DBM && chip("Weak Wi-Fi", "warm"),
      ],
      detail: [
        roomTitle(one.room),
        KINDS[one.kind],
        one.signal_dbm !== null && `Wi-Fi\u00a0−${-one.signal_dbm}\u00a0dBm`,
        one.headroom !== null && `${one.headroom}% of its processor spare`,
        one.firmware && `Firmware ${one.firmware}`,
      ],
      more: trouble && h("p", { class: "problem" }, trouble),
    },
    !["stock", "tab"].includes(one.kind) && [
      iconButton(`Rename or move ${one.name}`, "pencil", edit),
      iconButton(`Revoke ${one.name}`, "trash", revoke),
    ],
  );
}

function health({ online, fault, muted }) {
  if (!online || fault) return chip(online ? "Fault" : "Offline", "bad");
  return muted ? chip("Microphone off", "warm") : chip("Online", "good");
}

function nameField(initial, required) {
  return input(required ? "Name" : "Name (optional)", "name", { initial, required, maxlength: 60 });
}

function roomField(initial) {
  const known = roomChoices().map(([value]) => h("option", { value }));
  const box = { initial, required: true, maxlength: 60, list: "rooms", placeholder: "kitchen" };
  return [
    input("Room", "room", box, "One of the house’s, or a new one."),
    h("datalist", { id: "rooms" }, known),
  ];
}

function pair() {
  openDialog({
    title: "Pair a satellite",
    action: "Get a pairing string",
    content: [roomField(), nameField()],
    async submit(form) {
      const body = { room: form.get("room"), name: form.get("name").trim() || null };
      const { invitation, expires_in_s } = await api("POST", "/invitations", body);
      setTimeout(() => showInvitation(invitation, expires_in_s, body.room)); // once this has closed
    },
  });
}

function showInvitation(invitation, lastsS, room) {
  const plain = (name) => name.normalize("NFD").replace(/[^\p{L}\p{N}]/gu, "").toLowerCase();
  const paired = () =>
    house.satellites.filter((one) => one.kind === "paired" && plain(one.room) === plain(room));
  const before = new Set(paired().map((one) => one.name));
  const more = `It works once, within ${lastsS / 60} minutes. For an ESP32, plug the board into the hub and run “roomtone flash” instead.`;

  function content() {
    const newcomer = paired().find((one) => !before.has(one.name));
    const news = newcomer
      ? [chip("Paired", "good"), ` ${newcomer.name} is in the house. Try saying the wake word.`]
      : "Waiting for the satellite…";
    return [
      !newcomer && copyable("Run this command", `roomtone satellite --pair '${invitation}'`),
      !newcomer && h("p", { class: "quiet" }, more),
      h("p", { role: "status" }, news),
    ];
  }

  openDialog({ title: "Now, on the satellite", content });
}

function discovered(nearby) {
  async function search() {
    if (nearby.isSearching) return;
    nearby.isSearching = true;
    redraw();
    nearby.devices = await get("/discovered").finally(() => (nearby.isSearching = false));
    notify(`The search found ${nearby.devices.length || "none"}.`);
  }

  const items = (nearby.devices ?? []).map((device) => {
    const done = () => (
      (nearby.devices = nearby.devices.filter((one) => one !== device)),
      redraw()
    );
    const label = { "aria-label": `Approve ${device.name}` };
    const words = { lead: badge("signal"), title: device.name, detail: device.uri };
    return row(
      device.uri,
      words,
      button("Approve", null, () => approve(device, done), label),
    );
  });
  const none = nearby.devices
    ? "No other Wyoming or ESPHome device answered."
    : "Look for Wyoming and ESPHome devices. None is used until you approve it.";
  const action = button(nearby.isSearching ? "Searching…" : "Search", "search", () =>
    attempt(search()),
  );
  return section("On the network", action, rows(items, none));
}

function approve({ name, uri, needs_key }, done) {
  const key = { type: "password", required: needs_key };
  openDialog({
    title: "Approve a device",
    action: "Approve",
    content: [
      h(
        "p",
        {},
        `Whatever is at ${uri} will be able to command the house. Be sure that it is yours.`,
      ),
      roomField(),
      nameField(name, true),
      uri.startsWith("esphome") &&
        input("Encryption key", "key", key, "From the api section of its ESPHome configuration."),
    ],
    submit: (form) =>
      api("POST", "/approved", {
        ...Object.fromEntries(form),
        uri,
        key: form.get("key") || null,
      }).then(done),
  });
}

function connector({ name, ok, detail }) {
  const title = [capital(name), " ", ok ? chip("Working", "good") : chip("Not working", "bad")];
  return row(name, { lead: badge("plug"), title, detail });
}

function browser({ id, browser: name, since, current }, end) {
  const words = { lead: badge("screen"), title: [name, " ", current && chip("This one")] };
  const text = "It will need a new link to come back.";
  const ask = () => confirm(`Sign out ${name}?`, text, "Sign out", () => end(id).then(redraw));
  return row(
    id,
    { ...words, detail: `Signed in: ${dayName(unix(since))}` },
    button("Sign out", null, current ? askToSignOut : ask),
  );
}

async function inviteBrowser() {
  const { link, phone_link, expires_in_s } = await api("POST", "/sign-in-links");
  const noHttps = " For a phone, first turn on Phones under Settings.";
  const reach = phone_link ? "" : noHttps;
  const more = h(
    "p",
    { class: "quiet" },
    `It works once, within ${expires_in_s / 60} minutes.${reach}`,
  );
  openDialog({
    title: "Sign in another browser",
    content: [copyable("Open this link there", phone_link ?? link), more],
  });
}
