// The link's events over a WebSocket, one to a message, and dialling again when it drops.
// Time comes from `tick`, as a hidden tab's own timers may run only once a minute.

import { hubSocket } from "./session.js";

const PING_EVERY_MS = 1000;
const SILENT_LINK_MS = 5000;
const RETRY_MS = [250, 500, 1000, 2000];
const RETRY_WHEN_REFUSED_MS = 10_000;
const MAX_UNSENT_BYTES = 512 * 1024;

export class Link {
  up = false;
  #socket = null;
  #failures = 0;
  #refusal = "";
  #dialInMs = 0;
  #quietMs = 0;
  #sincePingMs = 0;
  #owner;

  /** `owner` has `hello()`, `receive(type, data, payload)` and `lost(refusal)`. */
  constructor(owner) {
    this.#owner = owner;
  }

  tick(ms) {
    if (!this.#socket) {
      if ((this.#dialInMs -= ms) <= 0) this.#dial();
    } else if ((this.#quietMs += ms) > SILENT_LINK_MS) {
      this.#fail();
    } else if ((this.#sincePingMs += ms) >= PING_EVERY_MS) {
      this.#sincePingMs = 0;
      this.send("ping");
    }
  }

  send(type, data = {}, payload = null) {
    if (this.#socket?.readyState !== WebSocket.OPEN) return;
    if (this.#socket.bufferedAmount > MAX_UNSENT_BYTES) this.#quietMs = Infinity;
    else this.#socket.send(encode(type, data, payload));
  }

  /** Hang up. The next tick dials again. */
  close() {
    if (this.#socket) this.#socket.onmessage = this.#socket.onclose = null;
    this.#socket?.close();
    this.#socket = null;
    this.up = false;
    this.#dialInMs = 0;
  }

  #dial() {
    const socket = (this.#socket = hubSocket("/api/tab"));
    this.#quietMs = 0;
    this.#refusal = "";
    socket.binaryType = "arraybuffer";
    socket.onopen = () => this.send("hello", { version: 1, ...this.#owner.hello() });
    socket.onmessage = ({ data }) => this.#receive(...decode(data));
    socket.onclose = () => this.#fail();
  }

  #receive(type, data, payload) {
    this.#quietMs = 0;
    if (type === "refused") this.#refusal = data.text;
    if (type === "welcome") [this.up, this.#failures] = [true, 0];
    this.#owner.receive(type, data, payload);
  }

  #fail() {
    this.close();
    const retryMs = RETRY_MS[this.#failures++] ?? RETRY_MS.at(-1);
    this.#dialInMs = this.#refusal ? RETRY_WHEN_REFUSED_MS : retryMs;
    this.#owner.lost(this.#refusal);
  }
}

function encode(type, data, samples) {
  const payload = new Uint8Array(samples?.buffer ?? 0);
  const line = `${JSON.stringify({ type, data, payload_length: payload.length })}\n`;
  const header = new TextEncoder().encode(line);
  const message = new Uint8Array(header.length + payload.length);
  message.set(header);
  message.set(payload, header.length);
  return message;
}

function decode(buffer) {
  const bytes = new Uint8Array(buffer);
  const json = (from, to) => JSON.parse(new TextDecoder().decode(bytes.subarray(from, to)));
  const dataAt = bytes.indexOf("\n".charCodeAt(0)) + 1;
  const { type, data_length: length = 0 } = json(0, dataAt);
  const data = length ? json(dataAt, dataAt + length) : {};
  return [type, data, new Int16Array(buffer.slice(dataAt + length))];
}
