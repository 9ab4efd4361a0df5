// Every room at a glance, and one room with its plots.

import { devicesIn } from "../lib/devices.js";
import { h, redraw } from "../lib/dom.js";
import { capital, counted, roomTitle } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { drawEvery, get, house, now, reloading } from "../lib/live.js";
import { talk } from "../lib/microphone.js";
import { button, empty, heading, section } from "../lib/parts.js";
import { playingIn, queueOf } from "../lib/player.js";
import { chart, sparkline } from "../lib/plot.js";
import { climate, controls, stateChip } from "../lib/room_controls.js";

const ON_A_CARD = 4; // lights, and as many other devices
const NO_ROOM = " "; // in an address; no room has this name
const PLOT_EVERY_S = 60;
const PERIODS = ["day", "week", "month", "year"];
const QUANTITIES = ["temperature", "humidity"];

const plotRound = () => Math.floor(now() / PLOT_EVERY_S);

export default function open({ rest, signal }) {
  return rest ? oneRoom(rest.trim(), signal) : everyRoom();
}

function everyRoom() {
  let day = null;
  const load = reloading(async () => (day = await get("/plots/temperature")));
  return () => {
    load(plotRound());
    const isNew = house.satellites.every((one) => one.kind === "tab");
    const cards = house.rooms.map((room) => card(room, day));
    const isBare = house.rooms.every(
      (room) => !room.lights.length && !devicesIn(room.name).length && !room.climate.temperature,
    );
    return [
      heading("Rooms", summary()),
      troubles(),
      isNew && isBare && welcome(),
      h("div", { class: "grid" }, cards),
      isNew && !isBare && welcome(),
    ];
  };
}

/** A room's card says when it is offline, but not that its lights or its sensors have a fault. */
function troubles() {
  const faulty = house.satellites.filter((one) => one.fault);
  const names = [...house.connectors.filter((one) => !one.ok), ...faulty].map((one) => one.name);
  const text = `Not working: ${names.join(", ")}. See why.`;
  const link = { class: "banner trouble", href: "#/satellites" };
  return names.length > 0 && h("a", link, icon("warning"), text);
}

function summary() {
  const lit = house.rooms.flatMap((room) => room.lights).filter((light) => light.on).length;
  const occupied = house.rooms.filter((room) => room.occupied).length;
  const facts = [
    occupied && `${counted(occupied, "room")} occupied`,
    lit && `${counted(lit, "light")} on`,
    house.timers.length && counted(house.timers.length, "timer"),
  ];
  return facts.filter(Boolean).join(" · ");
}

function welcome() {
  return empty(
    "microphone",
    "Say something",
    "This tab can listen and answer, with no hardware. Press the microphone and try “set a timer" +
      " for ten seconds”. Then give a room a satellite of its own.",
    button("Try the microphone", "microphone", talk, { class: "primary" }),
    h("a", { class: "button", href: "#/satellites/pair" }, icon("plus"), "Pair a satellite"),
  );
}

function card(room, day) {
  const title = roomTitle(room.name);
  const href = `#/rooms/${encodeURIComponent(room.name || NO_ROOM)}`;
  const points = day && Object.hasOwn(day.rooms, room.name) && day.rooms[room.name];
  const beyond = (all) => Math.max(0, all.length - ON_A_CARD);
  const more = beyond(room.lights) + beyond(devicesIn(room.name));
  const name = h("h2", {}, h("a", { href }, title));
  const [air, things] = [climate(room), controls(room, ON_A_CARD)];
  return h(
    "section",
    { key: room.name, class: `card room ${room.state ?? ""}`, "aria-label": title },
    h("div", { class: "card-head" }, name, stateChip(room)),
    air,
    room.climate.temperature &&
      h(
        "a",
        { class: "trend", href, tabindex: -1, "aria-hidden": true },
        points && sparkline(day, points),
      ),
    things,
    !(air || things || room.state) && h("p", { class: "quiet none" }, "No device or satellite yet."),
    room.state === "offline" && h("a", { class: "more", href: "#/satellites" }, "See why"),
    more > 0 && h("a", { class: "more", href }, counted(more, "more device")),
  );
}

function oneRoom(name, signal) {
  const queue = queueOf(name);
  drawEvery(1000, signal, () => playingIn(name));
  const cursor = {};
  let period = PERIODS[0];
  let shown = null;
  const load = reloading(async (isLatest) => {
    const query = { room: name, period };
    const plots = await Promise.all(QUANTITIES.map((one) => get(`/plots/${one}`, query)));
    if (isLatest()) shown = { period: query.period, plots };
  });

  function periodButton(one) {
    const choose = () => ((period = one), redraw());
    return button(capital(one), null, choose, { "aria-pressed": one === period });
  }

  function charts() {
    const drawn = shown.plots.map((plot, at) => {
      const [points] = Object.values(plot.rooms);
      const title = capital(QUANTITIES[at]);
      return points && [h("h3", {}, title), chart(title, plot, points, shown.period, cursor)];
    });
    const none = `No sensor has reported from this room in the last ${shown.period}.`;
    return drawn.some(Boolean) ? drawn : h("p", { class: "quiet none" }, none);
  }

  return () => {
    const room = house.rooms.find((one) => one.name === name);
    if (name) load(period, plotRound(), room?.climate);
    const back = h("a", { class: "button", href: "#/rooms" }, icon("back"), "All rooms");
    const periods = { class: "segments", role: "group", "aria-label": "Period" };
    return [
      heading(roomTitle(name), !room && "The house has no such room now.", back),
      h(
        "div",
        { class: "columns" },
        room &&
          h(
            "div",
            { class: "stack" },
            section("Now", stateChip(room), climate(room), controls(room)),
            queue(),
          ),
        name && section("History", h("div", periods, PERIODS.map(periodButton)), shown && charts()),
      ),
    ];
  };
}
