// The house as the hub last described it, and the way to ask the hub for anything else.

import { hubFetch, hubSocket } from "../satellite/session.js";
import { h, redraw, render } from "./dom.js";

const SILENCE_MS = 15_000; // the hub answers within 5 s, with news or without
const RETRY_MS = [250, 1000, 2000, 3000];
const NOTICE_MS = 7000;

/** The sections of GET /api/house. `visits` counts connections, for views to load afresh by. */
export const house = { away: false, visits: 0 };
let hubLeadS = 0;
let failures = 0;
let noticeEnds;
const loads = new Set(); // those under way

/** Unix time by the hub's clock, as a phone's may be wrong. */
export const now = () => Date.now() / 1000 + hubLeadS;

export function follow() {
  const socket = hubSocket("/api/house/live");
  const over = new AbortController();
  let deadline = setTimeout(lose, SILENCE_MS);
  let isAsking = true;
  let isNew = true;

  function ask() {
    clearTimeout(deadline);
    isAsking = true;
    socket.send("");
    deadline = setTimeout(lose, SILENCE_MS);
  }

  function take({ data }) {
    clearTimeout(deadline);
    const { now: hubNow, ...sections } = JSON.parse(data);
    hubLeadS = hubNow - Date.now() / 1000;
    if (!isNew) sections.devices = { ...house.devices, ...sections.devices }; // the rooms that changed
    Object.assign(house, sections, { away: false, visits: house.visits + isNew });
    isAsking = isNew = false;
    failures = 0;
    redraw();
    if (!document.hidden) ask();
  }

  function lose() {
    clearTimeout(deadline);
    over.abort();
    socket.close();
    retry();
  }

  const until = { signal: over.signal };
  socket.addEventListener("open", ask, until);
  socket.addEventListener("message", take, until);
  socket.addEventListener("close", lose, until);
  document.addEventListener("visibilitychange", () => document.hidden || isAsking || ask(), until);
}

/** One quick try comes before the page says anything, so a blip goes unnoticed. */
function retry() {
  house.away = failures > 0;
  redraw();
  setTimeout(follow, RETRY_MS[failures++] ?? RETRY_MS.at(-1));
}

/**
 * Resolves to the reply's JSON, or rejects with a sentence for the person. If the request removes
 * something, `said` is shown, with a button to undo it where the hub offers that.
 */
export async function api(method, path, body, said = "") {
  const json = { headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await hubFetch(`/api${path}`, { method, ...(body && json) }).catch(() => {
    throw new Error("The hub is away. Try again when it is back.");
  });
  const reply = await response.json().catch(() => null);
  const { ok, status } = response;
  if (!ok) throw Object.assign(new Error(inWords(status, reply?.detail)), { status });
  const undo = response.headers.get("Roomtone-Undo");
  if (said) notify(said, undo && (() => api("POST", `/undo/${undo}`)));
  return reply;
}

/** For a program, the hub names a field by its path: "when.day: must be ...". */
function inWords(status, detail) {
  if (!detail) return `The hub refused that (${status}).`;
  const field = /(^|; )(?:[a-z_]+\.)*([a-z])([a-z_]*):( must| is)?/g;
  const named = (_, joint, first, rest, verb) =>
    `${joint && ". "}${first.toUpperCase()}${rest.replaceAll("_", " ")}${verb ?? ":"}`;
  const text = status === 422 ? detail.replace(field, named) : detail;
  return text === detail ? text : text.replace(/[^.?]$/, "$&.");
}

export function get(path, query = {}) {
  const given = Object.entries(query).filter(([, value]) => value || value === 0);
  return api("GET", `${path}?${new URLSearchParams(given)}`);
}

/** Say something briefly, to the eye and to a screen reader. `undo` may resolve to what to say. */
export function notify(text, undo) {
  const onclick = () => attempt(undo().then((said) => notify(said?.trim?.() ?? "It is back.")));
  const button = undo && h("button", { type: "button", onclick }, "Undo");
  render(document.querySelector("#notice"), text && [h("span", {}, text), button]);
  clearTimeout(noticeEnds);
  if (text) noticeEnds = setTimeout(notify, NOTICE_MS);
}

/** Wait for some work, show its failure if it fails, and draw again. */
export function attempt(work) {
  return work.catch((error) => notify(error.message)).finally(redraw);
}

/**
 * Returns a function to call on each draw with what a load depends on. It loads when that differs
 * or the hub has come back. `load` is given a check that no later load has begun.
 */
export function reloading(load) {
  let last;
  return (...inputs) => {
    const mine = JSON.stringify([house.visits, inputs]);
    if (mine === last?.inputs) return;
    const run = (last = { inputs: mine });
    if (house.away) return;
    const loading = attempt(load(() => last === run)).then(() => loads.delete(loading));
    loads.add(loading);
  };
}

/** Resolves once the open view has fetched its part again, and shows it. */
export async function loadAfresh() {
  house.visits += 1;
  await redraw();
  while (loads.size) await Promise.all(loads);
}

/** Draw at an interval while a view is open and in sight. */
export function drawEvery(intervalMs, signal, isNeeded = () => true) {
  const timer = setInterval(() => !document.hidden && isNeeded() && redraw(), intervalMs);
  signal.addEventListener("abort", () => clearInterval(timer));
}
