// What a room is playing, and what is to come.

import { h, redraw } from "./dom.js";
import { countdown, counted } from "./format.js";
import { icon } from "./icons.js";
import { api, attempt, get, house, notify, now, reloading } from "./live.js";
import { button, iconButton, row, rows, section, slider } from "./parts.js";

const PAGE = 20; // as many as the hub sends unasked
const MOST = 100;

export const playingIn = (room) => house.music?.find((one) => one.rooms.includes(room));

async function steer(room, action, more) {
  const turn = await api("POST", "/queue", { room, action, ...more });
  const undo = () => api("POST", "/queue", { room, action: "undo" }); // of the last change
  if (turn.outcome === "done" && ["remove", "clear"].includes(action)) notify(turn.reply, undo);
  else notify(turn.outcome === "done" && action !== "add" ? "" : turn.reply);
}

const press = (room, action, more) => () => attempt(steer(room, action, more));

export function player(room) {
  const music = playingIn(room);
  if (!music) return null;
  const title = music.title || music.album;
  const artist = h("p", { class: "quiet" }, music.artist);
  const [next] = music.upcoming;
  const queue = { class: "more", href: `#/rooms/${encodeURIComponent(room)}` };
  return [
    h(
      "div",
      { key: "playing", class: "control playing" },
      h("span", { class: "badge" }, icon("note")),
      h("div", { class: "name" }, h("p", { title }, title), artist),
      music.paused
        ? iconButton("Resume", "play", press(room, "resume"))
        : iconButton("Pause", "pause", press(room, "pause")),
      iconButton("Next track", "next", press(room, "next"), { "data-repeats": true }),
    ),
    next && h("a", queue, `Next: ${next.title}`, music.to_come > 1 && ` (${music.to_come} in all)`),
  ];
}

/** Returns the function that draws a room's queue. */
export function queueOf(room) {
  let [limit, longer] = [PAGE, []];
  // Asking is also what makes the hub fetch Spotify's queue.
  const load = reloading(async (isLatest) => {
    const queue = await get("/queue", { room, limit }).catch(() => null); // it may have just ended
    if (isLatest()) longer = queue?.upcoming ?? [];
  });

  return () => {
    const music = playingIn(room);
    if (!music) return null;
    load(limit, music.title, music.to_come, music.upcoming);
    const tracks = limit > PAGE && longer.length ? longer : music.upcoming;
    const hidden = music.to_come - tracks.length;
    const showMore = () => ((limit = MOST), redraw());
    return section(
      "Queue",
      music.can_edit && tracks.length > 0 && button("Clear", null, press(room, "clear")),
      position(room, music),
      rows(
        tracks.map((one) => track(room, one, music.can_edit)),
        "Nothing follows this.",
      ),
      hidden > 0 && limit === PAGE && button("Show more", null, showMore),
      hidden > 0 && h("p", { class: "quiet none" }, `And ${counted(hidden, "more track")}.`),
      adder(room),
    );
  };
}

function position(room, { can_seek, length_s, position_s, started_at }) {
  if (!can_seek || !length_s) return null;
  const at = Math.floor(Math.min(length_s, position_s ?? now() - started_at));
  const seek = (seconds) => steer(room, "seek", { position_s: seconds });
  const range = { min: 0, max: Math.floor(length_s), "aria-valuetext": countdown(at) };
  return h(
    "div",
    { class: "setting position" },
    iconButton("Previous track", "back", press(room, "previous"), { "data-repeats": true }),
    slider("Position", at, seek, range),
    h("span", { class: "figure" }, `${countdown(at)} / ${countdown(length_s)}`),
  );
}

function track(room, { id, title, artist, length_s }, canEdit) {
  return row(
    id,
    { title, detail: [artist, length_s && countdown(length_s)] },
    canEdit && iconButton(`Play ${title}`, "play", press(room, "play", { id })),
    canEdit && iconButton(`Remove ${title}`, "close", press(room, "remove", { id })),
  );
}

function adder(room) {
  function onsubmit(event) {
    event.preventDefault();
    const box = event.target.elements.words;
    attempt(steer(room, "add", { words: box.value }).then(() => (box.value = "")));
  }

  const label = "Add music";
  const box = { name: "words", autocomplete: "off", required: true, maxlength: 200 };
  return h(
    "form",
    { class: "adder", onsubmit },
    h("input", { ...box, "aria-label": label, placeholder: label }),
    iconButton("Add", "plus", null, { type: "submit" }),
  );
}
