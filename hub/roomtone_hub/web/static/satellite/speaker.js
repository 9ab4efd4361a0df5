// What comes out of the tab: one reply at a time, and chimes.

const POSITION_EVERY_MS = 200;

export const WAKE_CHIME = { pitchesHz: [1568], noteS: 0.12, loudness: 0.1 };
export const AWAY_CHIME = { pitchesHz: [659, 523, 392], noteS: 0.18, loudness: 0.2 };
export const CALL_CHIME = { pitchesHz: [784, 1047], noteS: 0.16, loudness: 0.3 };
export const HANG_UP_CHIME = { pitchesHz: [1047, 784], noteS: 0.08, loudness: 0.15 };

export class Speaker {
  /** The fields of its `audio-start`, and how far it has got. Null between replies. */
  reply = null;
  #context;
  #node;
  #owner;

  /** `owner` has `send(type, data)`, `drained(reply)`, and `tick(ms)` for the audio clock. */
  constructor(context, owner) {
    this.#context = context;
    this.#owner = owner;
    this.#node = new AudioWorkletNode(context, "playback", { numberOfInputs: 0 });
    this.#node.port.onmessage = ({ data }) => this.#progress(data);
    this.#node.connect(context.destination);
  }

  get speaking() {
    return this.reply !== null && !this.reply.paused;
  }

  /** Take one of the hub's events about a reply. */
  receive(type, data, samples) {
    if (type === "audio-start") {
      this.flush();
      this.reply = { ...data, paused: false, ms: 0, reportedMs: 0, drainedMs: 0 };
      this.#node.port.postMessage({ start: data.reply });
    }
    if (data.reply !== this.reply?.reply) return;
    if (type === "audio-chunk" && samples.length) this.#node.port.postMessage({ samples });
    if (type === "audio-stop") this.#node.port.postMessage({ change: { complete: true } });
    if (type === "resume") this.#setPaused(false);
    if (type === "flush") this.flush();
  }

  pause() {
    if (!this.reply) return;
    this.#setPaused(true);
    this.#report("position");
  }

  flush() {
    if (this.reply) this.#report("played");
    this.reply = null;
    this.#node.port.postMessage({ flush: true });
  }

  chime({ pitchesHz, noteS, loudness }) {
    pitchesHz.forEach((frequency, index) => {
      const start = this.#context.currentTime + index * noteS;
      const note = new OscillatorNode(this.#context, { frequency });
      const swell = new GainNode(this.#context, { gain: 0 });
      swell.gain.setValueCurveAtTime([0, loudness, 0], start, noteS);
      note.connect(swell).connect(this.#context.destination);
      note.start(start);
      note.stop(start + noteS);
    });
  }

  #setPaused(paused) {
    this.reply.paused = paused;
    this.#node.port.postMessage({ change: { paused } });
  }

  #progress({ passedMs, reply: number, ms, drained }) {
    const reply = this.reply;
    if (reply && reply.reply === number) {
      reply.ms = ms;
      if (ms - reply.reportedMs >= POSITION_EVERY_MS) this.#report("position");
      // A follow-up must not hear the end of the reply, which is still on its way to the air.
      const latencyMs = 1000 * (this.#context.outputLatency ?? 0);
      if (drained && !reply.paused && (reply.drainedMs += passedMs) >= latencyMs) {
        this.flush();
        this.#owner.drained(reply);
      }
    }
    this.#owner.tick(passedMs);
  }

  #report(type) {
    this.reply.reportedMs = this.reply.ms;
    this.#owner.send(type, { reply: this.reply.reply, ms: Math.round(this.reply.ms) });
  }
}
