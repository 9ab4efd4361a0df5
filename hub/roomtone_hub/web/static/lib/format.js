// Figures and times in words. Times are the house's, wherever the browser is.

import { house, now } from "./live.js";

const DAY_S = 86_400;
const formats = new Map(); // making one takes about a millisecond

export function dated(unixS, options) {
  const key = JSON.stringify([house.timezone, options]);
  if (!formats.has(key)) {
    formats.set(key, new Intl.DateTimeFormat(undefined, { ...options, timeZone: house.timezone }));
  }
  return formats.get(key).format(1000 * unixS);
}

export const unix = (iso) => Date.parse(iso) / 1000;
export const clockTime = (unixS) => dated(unixS, { hour: "numeric", minute: "2-digit" });
export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const counted = (count, thing) => `${count} ${thing}${count === 1 ? "" : "s"}`;
export const roomTitle = (name) => capital(name || "in no room");
export const elapsed = (ms) => (ms < 1000 ? `${ms} ms` : `${(ms / 1000).toFixed(1)} s`);

export function dayName(unixS) {
  const day = (moment) => dated(moment, { dateStyle: "medium" });
  const near = { Yesterday: -DAY_S, Today: 0, Tomorrow: DAY_S };
  const name = Object.keys(near).find((one) => day(now() + near[one]) === day(unixS));
  const year = Math.abs(unixS - now()) > 180 * DAY_S ? "numeric" : undefined;
  return name ?? dated(unixS, { weekday: "short", day: "numeric", month: "short", year });
}

/** Such as 4:05 or 1:04:05. */
export function countdown(seconds) {
  const whole = Math.max(0, Math.ceil(seconds));
  const [hours, minutes] = [Math.floor(whole / 3600), Math.floor(whole / 60) % 60];
  const two = (figure) => String(figure).padStart(2, "0");
  return `${hours ? `${hours}:${two(minutes)}` : minutes}:${two(whole % 60)}`;
}

/** On the kitchen's card, "Kitchen Ceiling" need only be "Ceiling". */
export function shortName(name, room) {
  const isRepeated = room && name.toLowerCase().startsWith(`${room} `);
  return isRepeated ? capital(name.slice(room.length + 1)) : name;
}
