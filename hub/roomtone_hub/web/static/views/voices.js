// Whose voices the house knows, and those that wait for approval.

import { confirm, input, openDialog } from "../lib/dialog.js";
import { h } from "../lib/dom.js";
import { dayName, roomTitle } from "../lib/format.js";
import { api, house, notify } from "../lib/live.js";
import { button, empty, heading, iconButton, row, rows } from "../lib/parts.js";
import { FRAME_MS, Microphone, PROMPT_AFTER_MS, PROMPTING } from "../satellite/microphone.js";

const RECORD_S = 20;
const TO_READ =
  "The little brown dog is sleeping under our kitchen table. We usually walk along the river " +
  "when the weather is nice. My friend bought five yellow apples and a jar of honey. Every " +
  "morning the birds sing outside the bedroom window. What shall we cook for dinner tonight?";

export default function open() {
  return () => [
    heading(
      "Voices",
      "A voice decides whose things “my” means. It never opens a door.",
      button("Learn a voice", "microphone", enrol, { disabled: !isSecureContext }),
    ),
    house.voices.length
      ? h("div", { class: "card roomy" }, rows(house.voices.map(voice)))
      : empty("microphone", "No voices yet", "Say “learn my voice” in a room, or record one here."),
  ];
}

function voice({ id, person, room, added_at, is_approved, is_outdated }) {
  const approve = () =>
    openDialog({
      title: "Approve this voice?",
      action: "Approve",
      content: input(
        "Name",
        "person",
        { initial: person, required: true },
        "Whoever spoke will hear this person’s reminders, notes and memories. Be sure it was them.",
      ),
      submit: (form) => api("POST", `/voices/${id}/approve`, { person: form.get("person") }),
    });
  const forget = () =>
    confirm(`Forget this voice of ${person}?`, "That cannot be undone.", "Forget", () =>
      api("DELETE", `/voices/${id}`),
    );
  const detail = [
    !is_approved && "Waits for approval",
    is_outdated && "Must be learnt again",
    room ? roomTitle(room) : "Recorded here",
    dayName(added_at),
  ];
  return row(
    id,
    { title: person, detail },
    !is_approved && button("Approve", "check", approve, { "aria-label": `Approve ${person}` }),
    iconButton(`Forget the voice of ${person}`, "trash", forget),
  );
}

function enrol() {
  const dialog = openDialog({
    title: "Learn a voice",
    action: "Record",
    content: [
      input("Name", "person", { required: true }),
      h("p", { class: "quiet" }, "Press Record, and read this aloud. The sound is not kept."),
      h("p", {}, TO_READ),
      h("p", { class: "quiet", role: "timer" }),
    ],
    async submit(form) {
      const frames = await record(dialog);
      if (!dialog.open) return;
      const text = frames.map((one) => String.fromCharCode(...new Uint8Array(one.buffer)));
      await api("POST", "/voices", { person: form.get("person"), audio: btoa(text.join("")) });
      notify(`Learnt the voice of ${form.get("person")}.`);
    },
  });
}

/** Until the time is up, or the dialog is closed. */
async function record(dialog) {
  const context = new AudioContext();
  const frames = [];
  const timer = dialog.querySelector("[role=timer]");
  const prompting = setTimeout(() => (timer.textContent ||= PROMPTING), PROMPT_AFTER_MS);
  let microphone;
  try {
    await context.audioWorklet.addModule(new URL("../satellite/worklets.js", import.meta.url));
    await new Promise((resolve, reject) => {
      function hear(frame) {
        const left = Math.ceil(RECORD_S - (frames.push(frame) * FRAME_MS) / 1000);
        timer.textContent = `Recording: ${left} s`;
        if (left <= 0 || !dialog.open) resolve();
      }
      dialog.addEventListener("close", resolve); // even while the browser is still asking
      microphone = new Microphone(context, hear, (problem) => reject(new Error(problem)));
      microphone.open().catch(reject);
    });
  } finally {
    clearTimeout(prompting);
    timer.textContent = "";
    microphone?.close();
    context.close();
  }
  return frames;
}
