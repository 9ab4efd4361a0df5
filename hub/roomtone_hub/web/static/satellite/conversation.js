// A satellite's rules, as docs/reference/link.md gives them: when the microphone opens, and what is sent.

import { Levels } from "./levels.js";
import { FRAME_MS } from "./microphone.js";
import { WAKE_CHIME } from "./speaker.js";

// Whatever event is lost, each phase gives way to "idle" after this long.
const DEADLINE_MS = { listening: 40_000, thinking: 30_000, lingering: 3000 };
const PAUSED_DEADLINE_MS = 5000;
const PRE_ROLL_FRAMES = 16;
const SPEECH_PROBABILITY = 0.5;
const REST_MS = 500; // the rest of a cough must not pause the reply again

export class Conversation {
  phase = "idle";
  handsFree = false;
  levels = new Levels();
  #link;
  #speaker;
  #microphone;
  #call;
  #recent = [];
  #mic = 0;
  #cause = "";
  #phaseMs = 0;
  #restMs = 0;
  #answerMs = 0; // how much longer the hub may take over a turn, which can have several replies

  constructor(link, speaker, microphone, call) {
    this.#call = call;
    this.#link = link;
    this.#speaker = speaker;
    this.#microphone = microphone;
  }

  /** Without hands-free, that is from a press to the end of the exchange that it began. */
  get needsMicrophone() {
    const isInCall = this.#call.open || this.#call.state === "calling";
    return this.handsFree || this.phase !== "idle" || this.awaitsAnswer || isInCall;
  }

  get awaitsAnswer() {
    return this.#answerMs > 0;
  }

  /** Whether this `stop-listening` ends a press or a wake word after which no words were heard. */
  endsUnheard({ mic, heard }) {
    const isOurs = mic === this.#mic && this.phase === "listening";
    return isOurs && !heard && ["button", "wake-word"].includes(this.#cause);
  }

  get streaming() {
    const wanted = this.handsFree || this.phase === "listening" || this.#awaitsVoice || this.#call.open;
    return wanted && this.#microphone.on && this.#link.up;
  }

  /** A call gives way to a turn, a reply and a ring. */
  get #onTheLine() {
    return this.#call.open && !this.#speaker.reply && ["idle", "lingering"].includes(this.phase);
  }

  get #awaitsVoice() {
    if (this.#call.open) return false;
    const reply = this.#speaker.reply;
    return reply ? reply.talk_over && !reply.paused : this.phase === "lingering";
  }

  hear(frame) {
    const listening = this.phase === "listening";
    const isRoom = this.phase === "idle" && !this.#speaker.reply && !this.#call.open;
    this.levels.hear(frame, listening ? "command" : isRoom ? "room" : null);
    // A reply can be so quick that the command's last word would open the next one.
    this.#recent = listening ? [] : [...this.#recent.slice(1 - PRE_ROLL_FRAMES), frame];
    if (listening) this.#link.send("audio-chunk", { mic: this.#mic }, frame);
    else if (this.streaming) {
      const spot = this.handsFree && !this.#call.hasFarVoice;
      this.#link.send("overheard", { spot, voice: this.#awaitsVoice, call: this.#onTheLine }, frame);
    }
  }

  tick(ms) {
    this.#call.tick(ms);
    this.#restMs -= ms;
    if (!this.#speaker.reply) this.#answerMs -= ms;
    this.#phaseMs += ms;
    if (this.#phaseMs >= DEADLINE_MS[this.phase]) this.giveUp();
    const forgotten = this.#speaker.reply?.paused && this.phase !== "listening";
    if (forgotten && this.#phaseMs >= PAUSED_DEADLINE_MS) this.#speaker.flush();
  }

  receive(type, data, samples) {
    if (type === "stop-listening") this.#stopListening(data);
    else if (type === "wake-heard") this.#wake(data.wake_word);
    else if (type === "voice-heard") this.#judgeVoice(data.speech);
    else if (type === "turn-ended") this.#endTurn();
    else if (type === "call") this.#call.enter(data.state);
    else if (type === "call-chunk" && this.#onTheLine) this.#call.play(samples);
    else if ("reply" in data) {
      if (type === "audio-start" && this.phase !== "listening") this.#enter("idle");
      if (type === "resume") this.#restMs = REST_MS;
      this.#speaker.receive(type, data, samples);
    }
  }

  drained(reply) {
    if (reply.then === "listen") this.open("follow-up");
    if (reply.then === "linger" && this.phase === "idle") this.#enter("lingering");
  }

  open(cause) {
    if (!this.#microphone.on) return;
    const preRoll = cause === "voice" ? this.#recent : [];
    const opening = { mic: ++this.#mic, cause, pre_roll_ms: preRoll.length * FRAME_MS };
    this.#cause = cause;
    this.#enter("listening");
    this.#link.send("listening", { ...opening, ...this.levels.beginCommand() });
    for (const frame of preRoll) this.#link.send("audio-chunk", { mic: this.#mic }, frame);
    if (cause === "voice") this.#speaker.pause();
    else if (cause !== "follow-up") {
      this.#speaker.flush();
      this.#speaker.chime(WAKE_CHIME);
    }
  }

  giveUp() {
    if (this.phase === "listening") this.#link.send("microphone-closed", { mic: this.#mic });
    this.#recent = [];
    this.#answerMs = 0;
    this.#enter("idle");
  }

  #stopListening({ mic, heard }) {
    if (mic !== this.#mic || this.phase !== "listening") return;
    if (heard && this.#cause !== "voice") this.levels.commandHeard();
    if (heard) this.#answerMs = DEADLINE_MS.thinking;
    this.#enter(heard ? "thinking" : "idle");
  }

  #endTurn() {
    this.#answerMs = 0;
    if (this.phase === "thinking") this.#enter("idle");
  }

  #wake(wakeWord) {
    // The name alone is often enough for a detector, whatever comes before it.
    const name = wakeWord.split(" ").at(-1);
    const { speaking, reply } = this.#speaker;
    const isOurVoice = speaking && reply.text.toLowerCase().includes(name);
    if (this.handsFree && !isOurVoice) this.open("wake-word");
  }

  #judgeVoice(speech) {
    const isVoice = speech >= SPEECH_PROBABILITY && this.levels.loudEnough && this.#restMs <= 0;
    if (isVoice && this.#awaitsVoice && this.phase !== "listening") this.open("voice");
  }

  #enter(phase) {
    this.phase = phase;
    this.#phaseMs = 0;
  }
}
