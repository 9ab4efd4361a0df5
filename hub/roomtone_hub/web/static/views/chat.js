// A typed conversation with the same assistant, pictures included.

import { confirm } from "../lib/dialog.js";
import { h, redraw } from "../lib/dom.js";
import { api, get, house, notify, reloading } from "../lib/live.js";
import { ringHereFor } from "../lib/microphone.js";
import { button, empty, heading, iconButton, roomChoices, select } from "../lib/parts.js";
import { hubSocket } from "../satellite/session.js";
import { tab } from "../satellite/tab.js";

const SESSION = "main";
const MAX_TEXT_LENGTH = 4096;
const PICTURE_SIDE = 1600; // a phone's photo is larger than the hub takes, and than a model uses
const NEAR_THE_END_PX = 120;
const JUST_NOW_MS = 3000;

// These outlast the view, so that a look at another one loses neither a draft nor an answer.
const chat = { messages: null, answer: null, draft: "", picture: null, room: null, socket: null };

/** Until a room is chosen it is the tab's own, if that is a satellite or the house has no other. */
function room() {
  const hasJoined = tab.state !== "off" && house.rooms.some((one) => one.name === tab.room);
  return chat.room ?? (hasJoined || !house.rooms.length ? tab.room : "");
}

export default function open() {
  const load = reloading(async () => {
    const { forgettings } = house.memory;
    if (chat.answer || (chat.messages && chat.forgettings === forgettings)) return;
    const earlier = await get(`/chat/sessions/${SESSION}`);
    if (chat.answer) return; // it is loaded again once that has ended
    Object.assign(chat, { forgettings, messages: [...earlier, ...confirmation()] });
    scrollToEnd();
  });
  setTimeout(scrollToEnd); // once the page has been scrolled to its top, as for any view
  return () => {
    load(house.memory.forgettings, Boolean(chat.answer));
    const onchange = ({ target }) => (chat.room = target.value);
    const rooms = [["", "In no room"], ...roomChoices(room())];
    const hint = "Anything that you could say aloud works here, and a picture can go with it.";
    return [
      heading(
        "Chat",
        null,
        select({ "aria-label": "Room", value: room(), onchange }, rooms),
        iconButton("Clear the conversation", "trash", clear),
      ),
      chat.messages?.length === 0 && empty("bubble", "Ask, or give an order", hint),
      h(
        "div",
        { class: "messages", role: "log", "aria-label": "Conversation" },
        chat.messages?.map(message),
      ),
      composer(),
    ];
  };
}

/** What is forgotten leaves the screen, but whoever has just asked for that needs the answer. */
function confirmation() {
  const { forgotAt, asks, text } = chat.messages?.at(-1) ?? {};
  const isJustNow = performance.now() - forgotAt < JUST_NOW_MS;
  return isJustNow ? [{ role: "assistant", text: asks ? text : "Forgotten." }] : [];
}

function message(one) {
  return h(
    "div",
    { class: `message ${one.role}`, "aria-busy": one === chat.answer },
    h("span", { class: "unseen" }, one.role === "user" ? "You: " : "Roomtone: "),
    one.picture && h("img", { src: one.picture, alt: "Your picture" }),
    h("p", {}, one.text || (one.note || one.picture ? "" : "…")),
    one.note && h("p", { class: "quiet" }, one.note),
  );
}

function composer() {
  function onkeydown(event) {
    if (event.key === "Enter" && !event.shiftKey && !event.isComposing) onsubmit(event);
  }

  function onsubmit(event) {
    event.preventDefault();
    if (!chat.answer && (chat.draft.trim() || chat.picture)) say();
  }

  const text = {
    ...{ rows: 1, value: chat.draft, maxlength: MAX_TEXT_LENGTH, onkeydown },
    ...{ "aria-label": "Message", placeholder: "Message" },
    oninput: ({ target }) => (chat.draft = target.value),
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
    h("input", { type: "file", accept: "image/*", hidden: true, onchange }),
    iconButton("Attach a picture", "picture", (event) =>
      event.currentTarget.previousSibling.click(),
    ),
    h("textarea", text),
    chat.answer
      ? iconButton("Stop the answer", "stop", stop, { class: "primary" })
      : iconButton("Send", "send", onsubmit, { class: "primary" }),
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

async function say() {
  const asked = { role: "user", text: chat.draft.trim(), picture: chat.picture };
  const answer = { role: "assistant", text: "", asked };
  chat.messages = [...(chat.messages ?? []), asked, answer];
  Object.assign(chat, { answer, draft: "", picture: null });
  scrollToEnd();
  ringHereFor(room());
  const socket = await (chat.socket ??= connect());
  const [text, picture] = [asked.text, asked.picture?.split(",")[1]];
  socket.send(
    JSON.stringify({ type: "say", session: SESSION, room: room() || undefined, text, picture }),
  );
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

function hear(event) {
  const { answer } = chat;
  if (!answer) return;
  const isFollowing = document.body.scrollHeight - scrollY - innerHeight < NEAR_THE_END_PX;
  if (event.type === "piece") answer.text += event.text;
  else chat.answer = null;
  if (event.type === "done")
    Object.assign(answer, { text: event.reply, note: !event.reply && "Done." });
  if (event.steps?.some((step) => step.intent === "memory.forget"))
    Object.assign(answer, { forgotAt: performance.now(), asks: event.outcome === "asked" });
  if (event.type === "cancelled") answer.note = "Stopped.";
  if (event.type === "error") {
    answer.note = event.detail;
    if (!answer.text && !chat.draft)
      Object.assign(chat, { draft: answer.asked.text, picture: answer.asked.picture });
  }
  if (isFollowing) scrollToEnd();
  else redraw();
}

async function scrollToEnd() {
  await redraw();
  if (document.querySelector(".composer")) scrollTo(0, document.body.scrollHeight);
}

function clear() {
  const text = "The assistant will start afresh. Memories and turns stay.";
  confirm("Clear the conversation?", text, "Clear", async () => {
    await api("DELETE", `/chat/sessions/${SESSION}`);
    chat.messages = chat.answer ? [chat.answer.asked, chat.answer] : [];
    redraw();
  });
}
