// How loud the room and the last command were, and so whether a voice is meant for us.

import { FRAME_MS } from "./microphone.js";

const SILENCE_DB = -100;
const REMEMBERED_FRAMES = 12_000 / FRAME_MS;
const WAKE_WORD_FRAMES = Math.ceil(1500 / FRAME_MS); // these are the talker, not the room
const QUIETEST_VOICE_DB = -50;
const BELOW_TALKER_DB = 12; // what is left of an echo, or a TV, is further down than this
const TV_UNDER_TALKER_DB = 10;
const PEAK_FALL_DB = 0.1 * FRAME_MS; // the hub's verdict lags the level

export class Levels {
  peakDb = SILENCE_DB;
  #room = [];
  #command = [];
  #talkerDb = null;

  /** `source` is "room", "command", or null while the sound may be our own. */
  hear(frame, source) {
    const power = frame.reduce((sum, sample) => sum + (sample / 32768) ** 2, 0) / frame.length;
    const db = Math.max(SILENCE_DB, 10 * Math.log10(power));
    this.peakDb = Math.max(db, this.peakDb - PEAK_FALL_DB);
    if (source === "command") this.#command.push(db);
    if (source === "room" && this.#room.push(db) > REMEMBERED_FRAMES) this.#room.shift();
  }

  /** Returns the levels for a `listening` event. They are null while the room is unknown. */
  beginCommand() {
    this.#command = [];
    this.#room = this.#room.slice(0, -WAKE_WORD_FRAMES);
    if (!this.#room.length) return { noise_db: null, loud_db: null };
    const mostDb = (this.#talkerDb ?? 0) - TV_UNDER_TALKER_DB;
    const loudDb = Math.min(percentile(this.#room, 95), mostDb);
    return { noise_db: percentile(this.#room, 25), loud_db: loudDb };
  }

  commandHeard() {
    if (this.#command.length) this.#talkerDb = percentile(this.#command, 95);
  }

  get commandWasSilent() {
    return this.#command.every((db) => db < QUIETEST_VOICE_DB);
  }

  get loudEnough() {
    const likeTheTalkerDb = (this.#talkerDb ?? SILENCE_DB) - BELOW_TALKER_DB;
    return this.peakDb >= Math.max(QUIETEST_VOICE_DB, likeTheTalkerDb);
  }
}

function percentile(levels, percent) {
  const sorted = Float64Array.from(levels).sort();
  return Math.round(sorted[Math.floor(((sorted.length - 1) * percent) / 100)]);
}
