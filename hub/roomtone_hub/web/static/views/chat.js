// A typed conversation with the same assistant, pictures included.

import { confirm } from "../lib/dialog.js";
import { h, redraw } from "../lib/dom.js";
import { counted } from "../lib/format.js";
import { api, get, house, notify } from "../lib/live.js";
import { loading } from "../lib/loading.js";
import { markdown } from "../lib/markdown.js";
import { ringHereFor } from "../lib/microphone.js";
import { button, empty, heading, iconButton, roomChoices, select } from "../lib/parts.js";
import { teachButton } from "../lib/teach.js";
import { hubSocket } from "../satellite/session.js";
import { tab } from "../satellite/tab.js";

const SESSION = "main";
const MAX_TEXT_LENGTH = 4096;
const CUT_SHORT = " […]";
const PICTURE_SIDE = 1600; // a phone's photo is larger than the hub takes, and than a model uses
const NEAR_THE_END_PX = 120;
const JUST_NOW_MS = 3000;

// These outlast the view, so that a look at another one loses neither a draft nor an answer.
// `kept` has the hub's exchanges. `latest` is this tab's own, until the hub's take its place.
const chat = { kept: null, latest: null, draft: "", picture: null, room: null, socket: null };
let pictures = new Map(); // by when their exchanges started

const isAnswering = () => Boolean(chat.latest?.isOpen);

/** Until a room is chosen it is the tab's own, if that is a satellite or the house has no other. */
function room() {
  const hasJoined = tab.state !== "off" && house.rooms.some((one) => one.name === tab.room);
  return chat.room ?? (hasJoined || !house.rooms.length ? tab.room : "");
}

export default function open() {
  const load = loading("The conversation", async (isLatest) => {
    if (isAnswering()) return; // it is loaded once that has ended
    const { forgettings } = house.memory;
    const kept = await get("/chat/exchanges", { session: SESSION });
    const fetched = await Promise.all(kept.filter((one) => one.has_picture).map(pictureOf));
    if (!isLatest()) return;
    const follows = !chat.kept || isAtTheEnd();
    pictures = new Map(fetched);
    Object.assign(chat, { kept, forgettings, latest: leftOfLatest(kept, forgettings) });
    if (follows) scrollToEnd();
  });
  setTimeout(scrollToEnd); // once the page has been scrolled to its top, as for any view
  return () => {
    const unloaded = load(house.chat, house.memory.forgettings, isAnswering());
    const onchange = ({ target }) => (chat.room = target.value);
    const rooms = [["", "In no room"], ...roomChoices(room())];
    const hint = "Anything that you could say aloud works here, and a picture can go with it.";
    const all = [...(chat.kept ?? []), chat.latest].filter(Boolean);
    return [
      heading(
        "Chat",
        null,
        select({ "aria-label": "Room", value: room(), onchange }, rooms),
        iconButton("Clear the conversation", "trash", clear),
      ),
      chat.kept && !all.length && empty("bubble", "Ask, or give an order", hint, examples()),
      h(
        "div",
        { class: "messages", role: "log", "aria-label": "Conversation" },
        all.map((one) => exchange(one, one === all.at(-1))),
      ),
      unloaded,
      composer(),
    ];
  };
}

async function pictureOf({ started_at }) {
  const fetched = () => get("/chat/picture", { session: SESSION, started_at });
  return [started_at, pictures.get(started_at) ?? `data:image/jpeg;base64,${await fetched()}`];
}

/** The hub keeps no request to forget, and none that never reached it. Those stay until news. */
function leftOfLatest(kept, forgettings) {
  const { latest } = chat;
  if (!latest || latest.isStopped) return null;
  if (kept.some((one) => one.started_at === latest.started_at)) return null;
  const basis = JSON.stringify([forgettings, kept.map((one) => one.started_at)]);
  if (forgettings === chat.forgettings && (latest.basis ??= basis) === basis) return latest;
  // What is forgotten leaves the screen, but whoever has just asked for that needs the answer.
  if (!(performance.now() - latest.forgotAt < JUST_NOW_MS)) return null;
  const reply = latest.outcome === "asked" ? latest.reply : "Forgotten.";
  return { reply, outcome: latest.outcome, basis };
}

function exchange(one, isLast) {
  const picture = one.picture ?? pictures.get(one.started_at);
  const { said, picture_shows, reply, tree } = one;
  const asked = [
    picture && h("img", { src: picture, alt: picture_shows || "Your picture" }),
    !picture && picture_shows && h("p", { class: "quiet" }, `A picture: ${picture_shows}`),
    said && h("p", {}, said),
  ];
  const note = noteOn(one);
  const canRetry = isLast && one.started_at && one.failure && (picture || (said && !picture_shows));
  const answered = [
    tree ? markdown(tree) : reply ? h("p", {}, reply) : one.isOpen && "…",
    note && h("p", { class: one.failure ? "problem" : "quiet" }, note),
    canRetry && button("Try again", null, () => say(said, picture)),
    isLast && one.outcome === "not understood" && h("div", { class: "actions" }, examples(), teachButton(said, room())),
  ];
  return [
    asked.some(Boolean) && message("user", "You: ", asked),
    message("assistant", "Roomtone: ", answered, one.isOpen),
  ];
}

const examples = () => h("a", { class: "button", href: "#/say" }, "What can I say?");

function noteOn({ reply, outcome, failure, isOpen, isStopped }) {
  if (failure || isOpen) return failure && (outcome ? `Cause: ${failure}.` : failure);
  if (isStopped || outcome === "interrupted") return "Stopped.";
  if (reply.endsWith(CUT_SHORT)) return "This answer reached its length limit. Ask for the rest.";
  return !reply && (outcome ? "Done." : "This answer has been forgotten.");
}

function message(role, speaker, content, isBusy = false) {
  const props = { class: `message ${role}`, "aria-busy": isBusy };
  return h("div", props, h("span", { class: "unseen" }, speaker), content);
}

const excess = () => [...chat.draft.trim()].length - MAX_TEXT_LENGTH;

function composer() {
  function onkeydown(event) {
    if (event.key === "Enter" && !event.shiftKey && !event.isComposing) onsubmit(event);
  }

  function onsubmit(event) {
    event.preventDefault();
    const [said, { picture }] = [chat.draft.trim(), chat];
    if (isAnswering() || excess() > 0 || !(said || picture)) return;
    Object.assign(chat, { draft: "", picture: null });
    say(said, picture);
  }

  function oninput({ target }) {
    chat.draft = target.value;
    redraw();
  }

  const text = {
    ...{ rows: 1, value: chat.draft, onkeydown, oninput },
    ...{ "aria-label": "Message", placeholder: "Message" },
    onpaste: (event) => attach(event.clipboardData.files[0]),
  };
  const onchange = ({ target }) => (attach(target.files[0]), (target.value = ""));
  const detach = () => ((chat.picture = null), redraw());
  const stop = () => chat.socket.then((socket) => socket.send(JSON.stringify({ type: "cancel" })));
  return h(
    "form",
    { class: "composer card", onsubmit },
    chat.picture &&
      h(
        "div",
        { class: "attached" },
        h("img", { src: chat.picture, alt: "" }),
        button("Remove the picture", "close", detach),
      ),
    excess() > 0 &&
      h(
        "p",
        { class: "problem", role: "alert" },
        `That is ${counted(excess(), "character")} too long. Shorten it, or send it in parts.`,
      ),
    h("input", { type: "file", accept: "image/*", hidden: true, onchange }),
    iconButton("Attach a picture", "picture", (event) =>
      event.currentTarget.previousSibling.click(),
    ),
    h("textarea", text),
    isAnswering()
      ? iconButton("Stop the answer", "stop", stop, { class: "primary" })
      : iconButton("Send", "send", onsubmit, { class: "primary", disabled: excess() > 0 }),
  );
}

/** Drawing it afresh also leaves behind where a photo was taken. */
async function attach(file) {
  if (!file) return;
  try {
    const image = await createImageBitmap(file);
    const scale = Math.min(1, PICTURE_SIDE / Math.max(image.width, image.height));
    const [width, height] = [image.width, image.height].map((side) => Math.ceil(side * scale));
    const canvas = Object.assign(document.createElement("canvas"), { width, height });
    const pen = Object.assign(canvas.getContext("2d"), { fillStyle: "white" });
    pen.fillRect(0, 0, width, height);
    pen.drawImage(image, 0, 0, width, height);
    chat.picture = canvas.toDataURL("image/jpeg", 0.88);
    redraw();
  } catch {
    notify(`${file.name} is not a picture that this browser can read. Try a JPEG or a PNG.`);
  }
}

async function say(said, picture) {
  const { latest } = chat;
  if (latest?.started_at) chat.kept = [...(chat.kept ?? []), latest]; // the hub may not have told yet
  chat.latest = { said, picture, reply: "", isOpen: true };
  scrollToEnd();
  ringHereFor(room());
  const socket = await (chat.socket ??= connect());
  const saying = { type: "say", session: SESSION, room: room() || undefined, formatted: true };
  socket.send(JSON.stringify({ ...saying, text: said, picture: picture?.split(",")[1] }));
}

function connect() {
  const socket = hubSocket("/api/chat/socket");
  socket.onmessage = ({ data }) => hear(JSON.parse(data));
  socket.onclose = () => {
    chat.socket = null;
    hear({ type: "error", detail: "The hub went away before it had answered." });
  };
  return new Promise((resolve) => (socket.onopen = () => resolve(socket)));
}

function hear({ type, ...event }) {
  const { latest } = chat;
  if (!isAnswering()) return;
  const follows = isAtTheEnd();
  latest.isOpen = type === "piece";
  if (type === "piece") Object.assign(latest, { reply: latest.reply + event.text, tree: event.tree });
  if (type === "cancelled") latest.isStopped = true;
  if (type === "error") latest.failure = event.detail;
  if (type === "error" && !latest.reply && !chat.draft) {
    Object.assign(chat, { draft: latest.said, picture: latest.picture });
  }
  if (type === "done") {
    Object.assign(latest, event, event.route !== "assistant" && { tree: null });
    if (latest.picture) pictures.set(latest.started_at, latest.picture);
    const forgot = event.steps.some((step) => step.intent === "memory.forget");
    if (forgot) latest.forgotAt = performance.now();
  }
  if (follows) scrollToEnd();
  else redraw();
}

const isAtTheEnd = () => document.body.scrollHeight - scrollY - innerHeight < NEAR_THE_END_PX;

async function scrollToEnd() {
  await redraw();
  if (document.querySelector(".composer")) scrollTo(0, document.body.scrollHeight);
}

function clear() {
  const text = "The assistant will start afresh. Memories and turns stay.";
  confirm("Clear the conversation?", text, "Clear", async () => {
    await api("DELETE", `/chat/sessions/${SESSION}`);
    Object.assign(chat, { kept: [], latest: isAnswering() ? chat.latest : null });
    redraw();
  });
}
