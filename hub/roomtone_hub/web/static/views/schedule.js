// Timers, alarms, reminders and delayed commands.

import { checkbox, field, input, openDialog } from "../lib/dialog.js";
import { h } from "../lib/dom.js";
import { capital, clockTime, countdown, dayName, roomTitle } from "../lib/format.js";
import { api, attempt, drawEvery, house, now } from "../lib/live.js";
import { ringHereFor } from "../lib/microphone.js";
import {
  button,
  heading,
  iconButton,
  roomChoices,
  row,
  rows,
  section,
  select,
} from "../lib/parts.js";
import { stopRing } from "../lib/rings.js";
import { tab } from "../satellite/tab.js";

const WEEKDAYS = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"];
const UNITS_S = { Hours: 3600, Minutes: 60, Seconds: 1 };

export default function open({ signal }) {
  drawEvery(500, signal);
  return () => {
    const of = (kind) => house.appointments.filter((one) => one.kind === kind).map(appointment);
    const add = (kind, edit) => button("Add", "plus", edit, { "aria-label": `Add ${kind}` });
    const timers = [...house.timers].sort((one, other) => left(one) - left(other)).map(timer);
    const [alarms, reminders, delays] = ["alarm", "reminder", "delay"].map(of);
    return [
      heading("Schedule", `Times are the house’s: ${house.timezone.replaceAll("_", " ")}.`),
      h(
        "div",
        { class: "grid wide" },
        section(
          "Timers",
          add("a timer", () => editTimer()),
          rows(timers, "No timers. Say “set a timer for ten minutes”."),
        ),
        section(
          "Alarms",
          add("an alarm", () => editAppointment({ kind: "alarm" })),
          rows(alarms, "No alarms. Say “wake me at seven on weekdays”."),
        ),
        section(
          "Reminders",
          add("a reminder", () => editAppointment({ kind: "reminder" })),
          rows(reminders, "No reminders. Say “remind me to call Tom at five”."),
        ),
        delays.length > 0 && section("Commands for later", null, rows(delays)),
      ),
    ];
  };
}

const left = (one) => one.paused_with_s ?? one.ends - now();

/** The same id as the timer or the appointment that it is for. */
const ringOf = (one) => house.rings.find((ring) => ring.id === one.id);
const dueWords = (one) => (ringOf(one)?.sounds_in ? "Ringing" : "Due, and not yet heard");

/** One that rings is only stopped, so that the rest of its series stays. */
function endButton(one, name, path) {
  const label = { "aria-label": `Stop ${name}` };
  if (ringOf(one)) return button("Stop", "stop", () => stopRing(one), label);
  const cancel = () => attempt(api("DELETE", path, null, `Cancelled ${name}.`));
  return iconButton(`Cancel ${name}`, "trash", cancel);
}

function timer(one) {
  const [path, paused, isDue] = [`/timers/${one.id}`, one.ends === null, left(one) <= 0];
  const name = `the ${one.name ?? countdown(one.total_s)} timer`;
  const toggle = () => attempt(api("PATCH", path, { paused: !paused }));
  const bar = { class: "progress", vars: { level: (100 * Math.max(0, left(one))) / one.total_s } };
  return row(
    one.id,
    {
      title: [
        h("span", { class: "time", role: "timer" }, countdown(left(one))),
        capital(one.name ?? ""),
      ],
      detail: [
        roomTitle(one.room),
        paused ? "Paused" : isDue ? dueWords(one) : `Ends at ${clockTime(one.ends)}`,
        one.warning,
      ],
      more: h("div", bar),
    },
    !isDue &&
      iconButton(`${paused ? "Resume" : "Pause"} ${name}`, paused ? "play" : "pause", toggle),
    !isDue && iconButton(`Edit ${name}`, "pencil", () => editTimer(one)),
    endButton(one, name, path),
  );
}

function appointment(one) {
  const words = one.kind === "reminder" ? one.typed.replace(/^to /, "") : (one.words ?? "");
  const name = `the ${clockTime(one.due)} ${one.kind === "delay" ? "command" : one.kind}`;
  const due = one.kind === "delay" ? "Due now" : dueWords(one);
  const state = one.due <= now() ? due : one.state === "snoozed" && "Snoozed";
  return row(
    one.id,
    {
      title: [h("span", { class: "time" }, clockTime(one.due)), capital(words)],
      detail: [
        dayName(one.due),
        one.repeat && capital(one.repeat),
        roomTitle(one.room),
        state,
        one.warning,
      ],
    },
    one.kind !== "delay" &&
      !state &&
      iconButton(`Edit ${name}`, "pencil", () => editAppointment(one)),
    endButton(one, name, `/appointments/${encodeURIComponent(one.id)}`),
  );
}

/** A real satellite's room comes first, as a tab may be closed by then. */
function roomField(room) {
  const real = house.satellites.filter((one) => one.kind !== "tab");
  const online = real.filter((one) => one.online);
  const best = online.find((one) => one.room === tab.room) ?? online[0] ?? real[0];
  const initial = room ?? best?.room ?? tab.room;
  if (!house.rooms.length) return input("Room", "room", { required: true, initial });
  return field("Room", select({ name: "room", initial }, roomChoices(initial)));
}

function editTimer(old) {
  const shownS = old ? Math.ceil(left(old)) : 300;
  const lengths = Object.entries(UNITS_S).map(([unit, size]) => {
    const initial = Math.floor((unit === "Hours" ? shownS : shownS % (60 * size)) / size);
    return input(unit, unit, { type: "number", min: 0, initial });
  });
  openDialog({
    title: old ? "Edit the timer" : "New timer",
    action: old ? "Save" : "Start",
    content: [
      h("div", { class: "side-by-side" }, lengths),
      input("Name (optional)", "name", { initial: old?.name, maxlength: 60 }),
      !old && roomField(),
    ],
    async submit(form) {
      const seconds = Object.entries(UNITS_S).reduce(
        (sum, [unit, size]) => sum + size * form.get(unit),
        0,
      );
      const name = form.get("name").trim() || null;
      if (!seconds) throw new Error("Give the timer some time.");
      await ringHereFor(old?.room ?? form.get("room"));
      if (!old) return api("POST", "/timers", { room: form.get("room"), name, seconds });
      return api("PATCH", `/timers/${old.id}`, {
        name,
        seconds: seconds === shownS ? null : seconds,
      });
    },
  });
}

function editAppointment(old) {
  const [date, time] = old.local?.split("T") ?? [];
  const was = { at: time?.slice(0, 5), day: old.repeat ? null : date, weekdays: old.weekdays };
  const days = WEEKDAYS.map((day, at) =>
    checkbox(day, "weekdays", !!old.weekdays?.includes(at), at),
  );
  const otherRepeat = old.repeat && !old.weekdays.length;
  const isAlarm = old.kind === "alarm";
  openDialog({
    title: `${old.id ? "Edit the" : "New"} ${old.kind}`,
    content: [
      input(isAlarm ? "Name (optional)" : "Remind me", "words", {
        ...{ initial: old.typed, required: !isAlarm, maxlength: 1000 },
        placeholder: isAlarm ? null : "to water the plants",
      }),
      h(
        "div",
        { class: "side-by-side" },
        input("Time", "at", { type: "time", required: true, initial: was.at }),
        input("Date (optional)", "day", { type: "date", initial: was.day }),
      ),
      h("fieldset", {}, h("legend", {}, "Repeat on"), days),
      otherRepeat && h("p", { class: "quiet" }, `It repeats ${old.repeat}. A date or a day here ends that.`),
      roomField(old.room),
    ],
    async submit(form) {
      const weekdays = form.getAll("weekdays").map(Number);
      const when = { at: form.get("at"), day: form.get("day") || null, weekdays };
      const rest = { room: form.get("room"), words: form.get("words").trim() || null };
      await ringHereFor(rest.room);
      if (!old.id) return api("POST", "/appointments", { kind: old.kind, when, ...rest });
      const hasSameDays = when.day === was.day && String(weekdays) === String(was.weekdays);
      const timing = hasSameDays ? when.at !== was.at && { at: when.at } : { when };
      if (rest.words === old.typed) delete rest.words;
      return api("PATCH", `/appointments/${encodeURIComponent(old.id)}`, { ...timing, ...rest });
    },
  });
}
