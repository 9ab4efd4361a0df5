// How the house speaks and keeps time, its PIN, and its port for phones.

import { copyable, input, openDialog } from "../../lib/dialog.js";
import { h } from "../../lib/dom.js";
import { capital } from "../../lib/format.js";
import { api } from "../../lib/live.js";
import { button, chip, iconButton, row, rows, section } from "../../lib/parts.js";
import { hubFetch } from "../../satellite/session.js";
import * as form from "./changing.js";

const FETCHING =
  "Applying… A language or a voice that is new is fetched first, which takes minutes.";
const UNITS = ["metric", "imperial"].map((one) => [one, capital(one)]);

const zoneName = (zone) => zone.replaceAll("_", " ");
/** Two names may be for one zone, such as Asia/Kolkata and Asia/Calcutta. */
function canonical(timeZone) {
  try {
    return new Intl.DateTimeFormat("en", { timeZone }).resolvedOptions().timeZone;
  } catch {
    return timeZone;
  }
}

export function general(settings) {
  const { in_use: now, values } = settings;
  const set = (key, value) => form.edit([{ key, value, was: values[key] }]);
  const zones = Intl.supportedValuesOf("timeZone").map((one) => [one, zoneName(one)]);
  const here = canonical();

  function setting(title, shown, field, waiting, more) {
    const open = () =>
      form.openForm({
        title,
        waiting,
        content: field.draw(now[field.key] ?? values[field.key] ?? undefined),
        submit: (data) => set(field.key, field.read(data.get(field.key)) || null),
      });
    return row(
      title,
      { title, detail: shown, more },
      form.editButton(`the ${title.toLowerCase()}`, open),
    );
  }

  const languages = form.languageChoices(settings.languages);
  const skills = "English and German have every skill. The others have the house commands.";
  const town = "For forecasts and sunset. It is sent to Open-Meteo, on the internet.";
  const useOurs = form.pressed(() => set("timezone", here));
  return section(
    "Language and time",
    null,
    rows([
      setting(
        "Language",
        form.languageName(now.language),
        form.choice("language", "Language", languages, skills),
        FETCHING,
      ),
      ...Object.keys(settings.voices).map((code) => voice(settings, code)),
      setting(
        "Time zone",
        zoneName(now.timezone),
        form.choice("timezone", "Time zone", zones),
        undefined,
        canonical(now.timezone) !== here &&
          button(`Use this browser’s: ${zoneName(here)}`, null, useOurs, { class: "offer" }),
      ),
      setting("Units", capital(now.units), form.choice("units", "Units", UNITS)),
      setting(
        "Town",
        values["weather.place"] ?? "None",
        form.text("weather.place", "Town", town, { placeholder: "Leeds, GB", maxlength: 60 }),
      ),
    ]),
  );
}

function voice({ voices, values }, language) {
  const title = Object.keys(voices).length > 1 ? `${form.languageName(language)} voice` : "Voice";
  const offered = voices[language];
  const nameIn = (data) => data.get("other").trim() || data.get("voice");

  function open() {
    async function onclick({ target }) {
      const [problem, waiting] = ["[role=alert]", ".waiting"].map((one) =>
        target.form.querySelector(one),
      );
      const name = nameIn(new FormData(target.form));
      [problem.textContent, waiting.textContent] = ["", "Fetching the voice…"];
      await play(language, name === offered[0] ? null : name).catch(
        (why) => (problem.textContent = why.message),
      );
      waiting.textContent = "";
    }

    const hint = "A name from rhasspy/piper-voices. Each voice has its own licence.";
    form.openForm({
      title,
      waiting: FETCHING,
      content: [
        offered.length > 0 &&
          form
            .choice(
              "voice",
              "Voice",
              offered.map((one) => [one, one]),
            )
            .draw(),
        input("Or another", "other", { placeholder: "en_GB-alba-medium" }, hint),
        button("Hear it", "play", onclick),
      ],
      submit(data) {
        const was = values["speech.voices"]?.[language] ?? null;
        const value = nameIn(data);
        return (
          value === offered[0] || form.edit([{ key: `speech.voices.${language}`, value, was }])
        );
      },
    });
  }

  return row(
    `voice ${language}`,
    { title, detail: offered[0] ?? "espeak-ng" },
    iconButton(
      `Hear the ${title.toLowerCase()}`,
      "play",
      form.pressed(() => play(language, null)),
    ),
    form.editButton(`the ${title.toLowerCase()}`, open),
  );
}

let playing;

async function play(language, voice) {
  if (playing?.state !== "closed") playing?.close();
  const context = (playing = new AudioContext()); // now, while the press still allows sound
  const request = { method: "POST", headers: { "Content-Type": "application/json" } };
  const response = await hubFetch("/api/settings/sample", {
    ...request,
    body: JSON.stringify({ language, voice }),
  });
  if (!response.ok) throw new Error((await response.json()).detail);
  if (context !== playing) return;
  const buffer = await context.decodeAudioData(await response.arrayBuffer());
  const source = new AudioBufferSourceNode(context, { buffer });
  source.connect(context.destination);
  source.onended = () => context.state !== "closed" && context.close();
  source.start();
}

export function pin({ has_pin: isSet }) {
  const open = () =>
    form.openForm({
      title: isSet ? "Change the PIN" : "Set a PIN",
      content: [
        isSet && input("Present PIN", "pin", form.PIN),
        input("New PIN", "new", form.PIN, "4 to 12 digits."),
        input("New PIN, again", "again", form.PIN),
      ],
      submit(data) {
        if (data.get("new") !== data.get("again"))
          throw new Error("The two differ. Type them again.");
        return form.change("PUT", "/settings/pin", {
          new: data.get("new"),
          pin: data.get("pin") ?? "",
        });
      },
    });
  const remove = form.pressed(() => form.change("PUT", "/settings/pin", { new: null }));
  const detail = isSet
    ? "Opening a door or lifting a guard needs it."
    : "Without one, no door opens.";
  const buttons = isSet
    ? [form.editButton("the PIN", open), iconButton("Remove the PIN", "trash", remove)]
    : button("Set", null, open, { "aria-label": "Set a PIN" });
  return section(
    "PIN",
    null,
    rows([row("pin", { title: isSet ? "A PIN is set" : "No PIN", detail }, buttons)]),
  );
}

async function signInPhone() {
  const { phone_link, phone_picture, expires_in_s } = await api("POST", "/sign-in-links");
  const advice = `It works once, within ${expires_in_s / 60} minutes. If the phone warns you that the hub signed its own certificate, choose Advanced and go on.`;
  openDialog({
    title: "Sign in a phone",
    content: [
      h("img", { class: "qr-code", src: phone_picture, alt: "A code for the phone’s camera" }),
      h("p", { class: "quiet" }, advice),
      copyable("Or open this link there", phone_link),
    ],
  });
}

export function phones({ values }) {
  const isOn = values.https !== null;
  const toggle = form.pressed(() => form.edit([{ key: "https", value: isOn ? null : {} }]));
  const about = {
    title: ["This page on the home network ", chip(isOn ? "On" : "Off", isOn ? "good" : "")],
    detail: "Over HTTPS, which a phone needs for its microphone.",
    more: isOn && button("Sign in a phone", null, form.pressed(signInPhone), { class: "offer" }),
  };
  const wouldCutOff = isOn && location.protocol === "https:";
  return section(
    "Phones",
    null,
    rows([
      row("https", about, !wouldCutOff && button(isOn ? "Turn off" : "Turn on", null, toggle)),
    ]),
  );
}
