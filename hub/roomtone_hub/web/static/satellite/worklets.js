// What runs on the audio thread: the microphone's resampler, and the player of replies.

const MICROPHONE_RATE = 16_000;
const FRAME = 512; // what the hub's voice detector takes at a time
const TICK_MS = 50;
const REFILL_MS = 200; // after running dry: one gap is easier on the ear than a stutter

// A windowed sinc, which keeps up to 7.2 kHz, at each of PHASES positions between two samples.
const STEP = sampleRate / MICROPHONE_RATE;
const HALF = Math.ceil(12 * Math.max(1, STEP));
const PHASES = 128;
const KERNELS = Array.from({ length: PHASES }, (_, phase) => {
  const kernel = Float32Array.from({ length: 2 * HALF }, (_, tap) => {
    const distance = tap - HALF + 1 - phase / PHASES;
    const angle = (0.9 * Math.PI * distance) / Math.max(1, STEP);
    return (angle ? Math.sin(angle) / angle : 1) * Math.cos((Math.PI * distance) / HALF / 2) ** 2;
  });
  const sum = kernel.reduce((total, weight) => total + weight);
  return kernel.map((weight) => weight / sum);
});

/** Posts frames of 16 kHz audio, for as long as something is connected to it. */
class Capture extends AudioWorkletProcessor {
  #input = new Float32Array(2 * HALF + 4096);
  #held = 0;
  #at = 0; // where in the input the next sample's kernel starts
  #frame = new Int16Array(FRAME);
  #filled = 0;

  process([[block]]) {
    if (!block) {
      this.#held = this.#at = this.#filled = 0;
      return true;
    }
    this.#input.set(block, this.#held);
    this.#held += block.length;
    for (; Math.floor(this.#at) + 2 * HALF <= this.#held; this.#at += STEP) this.#emit();
    const used = Math.floor(this.#at);
    this.#input.copyWithin(0, used, this.#held);
    this.#held -= used;
    this.#at -= used;
    return true;
  }

  #emit() {
    const start = Math.floor(this.#at);
    const kernel = KERNELS[Math.floor((this.#at - start) * PHASES)];
    let sum = 0;
    for (let tap = 0; tap < kernel.length; tap++) sum += kernel[tap] * this.#input[start + tap];
    this.#frame[this.#filled++] = Math.round(32767 * Math.max(-1, Math.min(1, sum)));
    if (this.#filled === FRAME) {
      this.port.postMessage(this.#frame);
      this.#filled = 0;
    }
  }
}

/** Plays one reply at a time. Every TICK_MS it posts how far that has got. */
class Playback extends AudioWorkletProcessor {
  #reply = null;
  #sinceTick = 0;

  constructor() {
    super();
    this.port.onmessage = ({ data: { start, flush, samples, change } }) => {
      if (start) this.#reply = { number: start, chunks: [], at: 0, given: 0, played: 0 };
      if (flush) this.#reply = null;
      if (!this.#reply) return;
      Object.assign(this.#reply, change);
      if (samples) {
        this.#reply.chunks.push(samples);
        this.#reply.given += samples.length;
      }
    };
  }

  process(_, [[block]]) {
    const reply = this.#reply;
    if (reply && !reply.paused) this.#fill(block, reply);
    this.#sinceTick += block.length;
    if (inMs(this.#sinceTick) >= TICK_MS) {
      this.port.postMessage({
        passedMs: inMs(this.#sinceTick),
        reply: reply?.number,
        ms: inMs(reply?.played ?? 0),
        drained: reply?.complete && !reply.chunks.length,
      });
      this.#sinceTick = 0;
    }
    return true;
  }

  #fill(block, reply) {
    if (reply.dryMs && !reply.complete) {
      reply.dryMs += inMs(block.length);
      if (reply.dryMs < REFILL_MS && inMs(reply.given - reply.played) < REFILL_MS) return;
    }
    let filled = 0;
    while (filled < block.length && reply.chunks.length) {
      block[filled++] = reply.chunks[0][reply.at++] / 32768;
      if (reply.at >= reply.chunks[0].length) {
        reply.chunks.shift();
        reply.at = 0;
      }
    }
    reply.played += filled;
    if (filled) reply.dryMs = inMs(block.length - filled);
    else if (reply.played) reply.dryMs ||= inMs(block.length);
  }
}

function inMs(samples) {
  return (1000 * samples) / sampleRate;
}

registerProcessor("capture", Capture);
registerProcessor("playback", Playback);
