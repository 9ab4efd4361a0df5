// The tab as a satellite, for a page to draw and steer (docs/reference/api.md). It fires "change".

import { Call } from "./call.js";
import { Conversation } from "./conversation.js";
import { Link } from "./link.js";
import { Microphone, PROMPT_AFTER_MS, PROMPTING } from "./microphone.js";
import { Music } from "./music.js";
import { AWAY_CHIME, Speaker } from "./speaker.js";

const ROOM = "roomtone-room";
const JOINED = "roomtone-joined";
const MAX_SPEAKER_RATE = 48_000;
const METER_RANGE_DB = 60;

const NOT_SECURE =
  "A browser gives the microphone only to localhost or HTTPS. Turn on Phones under Settings, " +
  "which adds [https] to the config, and sign in with the code there.";
const HUB_AWAY = "The hub is not answering. This tab will keep trying.";
const NO_SOUND =
  "The microphone gave no sound. If you spoke, check that it is not muted, and which one the " +
  "browser uses: that is in this site's settings, beside the address.";
const NOT_STARTED = "The hub is not answering. Start it, and press the button again.";
const NO_WORDS = "No words were heard. Try again, and speak after the chime.";
const SOUND_STOPPED = "The browser has stopped this tab's sound. Press the button to go on.";

class Tab extends EventTarget {
  room = localStorage.getItem(ROOM) ?? "browser";
  heard = "";
  reply = "";
  wakeWord = "";
  #problem = "";
  #linkProblem = "";
  #context = null;
  #joining = null;
  #parts = null; // once the audio runs
  #pressed = false; // and the microphone or the link is not ready yet
  #promptMs = 0; // for how long the microphone has been awaited
  #shown = "";

  get state() {
    if (!this.#context) return "off";
    if (this.#promptMs >= PROMPT_AFTER_MS) return "asking";
    if (!this.#parts?.link.up || this.#pressed) return "connecting";
    const { phase } = this.#parts.conversation;
    const call = this.#parts.call.state;
    if (phase !== "listening" && call !== "ended") return call === "ringing" ? call : "call";
    if (phase !== "listening" && this.#parts.speaker.speaking) return "speaking";
    return phase === "lingering" ? "idle" : phase;
  }

  get problem() {
    return this.state === "asking" ? PROMPTING : this.#problem || this.#linkProblem;
  }

  get missesTheHub() {
    return [HUB_AWAY, NOT_STARTED].includes(this.problem);
  }

  get handsFree() {
    return this.#parts?.conversation.handsFree ?? false;
  }

  get streaming() {
    return this.#parts?.conversation.streaming ?? false;
  }

  /** How loud the microphone is, from 0 to 1. It fires no "change". */
  get level() {
    if (!this.#parts?.microphone.on) return 0;
    return Math.max(0, 1 + this.#parts.conversation.levels.peakDb / METER_RANGE_DB);
  }

  /** Be a speaker, with no microphone. Browsers allow this only after a click or a key. */
  async join() {
    this.#problem = isSecureContext ? "" : NOT_SECURE;
    if (isSecureContext) {
      this.#context ??= newAudioContext();
      this.#context.resume();
      this.#joining ??= this.#start(this.#context);
      this.#changed();
      await this.#joining;
    }
    this.#changed();
  }

  leave() {
    this.#hangUp();
    this.#parts?.microphone.close();
    this.#context?.close();
    this.#context = this.#joining = this.#parts = null;
    this.#linkProblem = "";
    this.#promptMs = 0;
    sessionStorage.removeItem(JOINED);
    this.#changed();
  }

  async press() {
    if (this.state === "ringing") return this.#answer();
    if (this.state === "call") return this.endCall();
    if (this.#pressed || this.state === "listening") return this.stop();
    if (this.state === "asking") return this.setHandsFree(false);
    this.#pressed = true;
    this.heard = this.reply = "";
    this.#parts?.speaker.pause(); // at once, though the microphone may take a moment
    await this.join();
    if (this.#pressed && !(await this.#openMicrophone())) this.stop();
    this.#changed();
  }

  stop() {
    this.#pressed = false;
    this.#parts?.conversation.giveUp();
    this.#parts?.speaker.flush();
    this.#changed();
  }

  /** Forget what went wrong. A link that is down still says so. */
  dismiss() {
    this.#problem = "";
    this.#changed();
  }

  endCall() {
    this.#parts?.call.hangUp();
    this.stop();
  }

  /** It is never remembered: a page that has just loaded does not listen. */
  async setHandsFree(on) {
    if (on) await this.join();
    const conversation = this.#parts?.conversation;
    if (!conversation) return;
    conversation.handsFree = on;
    if (on && !(await this.#openMicrophone())) conversation.handsFree = false;
    this.#changed();
  }

  setRoom(room) {
    if (room === this.room) return;
    localStorage.setItem(ROOM, (this.room = room));
    this.#hangUp();
  }

  async #answer() {
    const { call, link, speaker } = this.#parts;
    speaker.flush();
    call.state = "calling"; // so that the microphone is kept
    if (await this.#openMicrophone()) link.send("answer");
    else call.hangUp();
    this.#changed();
  }

  async #start(context) {
    try {
      await context.audioWorklet.addModule(new URL("worklets.js", import.meta.url));
    } catch {
      if (context !== this.#context) return;
      this.leave();
      this.#problem = NOT_STARTED;
    }
    if (context !== this.#context) return;
    const link = new Link({
      hello: () => ({ room: this.room, speaker_rate: context.sampleRate, music: true, calls: true }),
      receive: (...event) => this.#receive(...event),
      lost: (refusal) => this.#lose(refusal || HUB_AWAY),
    });
    const speaker = new Speaker(context, {
      send: (...event) => link.send(...event),
      drained: (reply) => conversation.drained(reply),
      tick: (ms) => context === this.#context && this.#tick(ms),
    });
    const microphone = new Microphone(
      context,
      (frame) => this.#hear(frame),
      (problem) => this.#loseMicrophone(problem),
    );
    const call = new Call(context, speaker, (...event) => link.send(...event));
    const conversation = new Conversation(link, speaker, microphone, call);
    const music = new Music(context, (...event) => link.send(...event));
    this.#parts = { link, speaker, microphone, conversation, music, call };
    // A tab that cannot be heard must not take a timer's ring.
    context.onstatechange = () => {
      if (context === this.#context && context.state !== "running") this.#lose(SOUND_STOPPED);
    };
    sessionStorage.setItem(JOINED, "yes");
  }

  async #openMicrophone() {
    try {
      await this.#parts?.microphone.open();
    } catch (error) {
      this.#problem = error.message;
    }
    return this.#parts?.microphone.on;
  }

  #hear(frame) {
    const { link, conversation } = this.#parts;
    if (this.#pressed && link.up) {
      this.#pressed = false;
      conversation.open("button");
    }
    conversation.hear(frame);
    this.#changed();
  }

  #tick(ms) {
    this.#parts.link.tick(ms);
    this.#parts.conversation.tick(ms);
    this.#promptMs = this.#parts.microphone.awaited ? this.#promptMs + ms : 0;
    this.#changed();
  }

  #receive(type, data, samples) {
    const { conversation, music } = this.#parts;
    if (type === "welcome") this.#linkProblem = "";
    if (type === "transcript") [this.heard, this.reply, this.#problem] = [data.text, "", ""];
    if (type === "audio-start") [this.reply, this.#problem] = [data.text, ""];
    if (type === "audio-chunk" && data.text) this.reply += data.text; // an LLM's reply grows
    if (type === "audio-start" && !conversation.awaitsAnswer) this.heard = ""; // an announcement
    if (type === "stop-listening" && conversation.endsUnheard(data)) {
      this.#problem = conversation.levels.commandWasSilent ? NO_SOUND : NO_WORDS;
    }
    if (type === "spotting" && data.fault) this.#loseMicrophone(data.fault);
    else if (type === "spotting") this.wakeWord = data.wake_word;
    conversation.receive(type, data, samples);
    music.receive(type, data, samples);
    this.#changed();
  }

  #lose(problem) {
    const { speaker, conversation } = this.#parts;
    const awaited = this.#pressed || ["listening", "thinking"].includes(conversation.phase);
    if (awaited) speaker.chime(AWAY_CHIME);
    this.#linkProblem = problem;
    this.#parts.music.stop();
    if (this.#parts.link.up) this.#hangUp();
    else this.endCall();
  }

  #loseMicrophone(problem) {
    this.#problem = problem;
    this.#parts.conversation.handsFree = false;
    this.endCall();
  }

  #hangUp() {
    this.#parts?.link.close(); // first, or the hub would take a cut ring for a dismissed one
    this.#parts?.music.stop();
    this.endCall();
  }

  #changed() {
    if (!this.#pressed && !this.#parts?.conversation.needsMicrophone) {
      this.#parts?.microphone.close();
    }
    const { state, problem, handsFree, streaming, room, heard, reply, wakeWord } = this;
    this.#parts?.music.duck(state !== "idle");
    const shown = [state, problem, handsFree, streaming, room, heard, reply, wakeWord].join("\n");
    if (shown === this.#shown) return;
    this.#shown = shown;
    this.dispatchEvent(new Event("change"));
  }
}

function newAudioContext() {
  const context = new AudioContext({ latencyHint: "interactive" });
  if (context.sampleRate <= MAX_SPEAKER_RATE) return context;
  context.close();
  return new AudioContext({ latencyHint: "interactive", sampleRate: MAX_SPEAKER_RATE });
}

export const tab = new Tab();

// After a reload, a timer that was set here should ring as soon as the browser allows sound.
for (const gesture of ["click", "keyup"]) {
  const rejoin = () => sessionStorage.getItem(JOINED) && tab.state === "off" && tab.join();
  addEventListener(gesture, rejoin, { once: true });
}
