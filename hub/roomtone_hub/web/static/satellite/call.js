// A call with another room: how far it has got, and that room's sound (docs/reference/link.md).

import { CALL_CHIME, HANG_UP_CHIME } from "./speaker.js";

const WAIT_S = 0.07; // for the jitter of two links
const HOLDS_S = 0.24;
const FAR_VOICE_S = 0.16; // a shorter sound is no word
const ECHO_S = 0.5;
const RING_EVERY_MS = 3000;

export class Call {
  state = "ended";
  #context;
  #speaker;
  #send;
  #began = 0; // this stretch of sound
  #ends = 0;
  #ringInMs = 0;

  constructor(context, speaker, send) {
    this.#context = context;
    this.#speaker = speaker;
    this.#send = send;
  }

  get open() {
    return this.state === "open";
  }

  /** Whatever is heard now may have come out of our own speaker. */
  get hasFarVoice() {
    const isRecent = this.#context.currentTime < this.#ends + ECHO_S;
    return isRecent && this.#ends - this.#began >= FAR_VOICE_S;
  }

  enter(state) {
    if (state === "open") this.#speaker.chime(CALL_CHIME);
    else if (this.open) this.#speaker.chime(HANG_UP_CHIME);
    this.state = state;
    this.#ringInMs = 0;
  }

  hangUp() {
    if (this.state !== "ended") this.#send("hang-up");
    this.enter("ended");
  }

  tick(ms) {
    if (this.state !== "ringing" || (this.#ringInMs -= ms) > 0) return;
    this.#ringInMs = RING_EVERY_MS;
    this.#speaker.chime(CALL_CHIME);
  }

  play(samples) {
    const { currentTime, sampleRate, destination } = this.#context;
    if (!samples.length || this.#ends > currentTime + HOLDS_S) return;
    if (this.#ends + ECHO_S < currentTime) this.#began = currentTime + WAIT_S;
    if (this.#ends < currentTime) this.#ends = currentTime + WAIT_S;
    const buffer = new AudioBuffer({ length: samples.length, sampleRate });
    buffer.copyToChannel(Float32Array.from(samples, (sample) => sample / 32768), 0);
    const source = new AudioBufferSourceNode(this.#context, { buffer });
    source.connect(destination);
    const frame = Math.round(this.#ends * sampleRate);
    source.start(frame / sampleRate);
    this.#ends = (frame + samples.length) / sampleRate;
  }
}
