// Posts what goes to the speaker, sample for sample.
registerProcessor(
  "recorder",
  class extends AudioWorkletProcessor {
    #samples = new Float32Array(2048);
    #filled = 0;

    process([[block]], [[silence]]) {
      this.#samples.set(block ?? silence, this.#filled);
      this.#filled = (this.#filled + silence.length) % this.#samples.length;
      if (!this.#filled) this.port.postMessage(this.#samples);
      return true;
    }
  },
);
