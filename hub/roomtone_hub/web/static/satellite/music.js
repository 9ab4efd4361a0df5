// Music, played at the time that the hub has stamped on it (docs/internals/satellite.md).

const CLOCK_WRAP_US = 2 ** 29;
const FULL_GAIN = 32768;
const DUCKED = 0.1;
const DIP_S = 0.01; // time constants
const RISE_S = 0.15;
const JUMP_S = 0.05; // a smaller error is steered out, a sample to a chunk
const STEADY_S = 0.001;
const SMOOTHING = 0.1; // the output's timestamps jitter

export class Music {
  #context;
  #send;
  #volume;
  #ducking;
  #ducked = false;
  #take = null;
  #fader = null; // of this take
  #nextFrame = 0;
  #earlyS = 0;

  constructor(context, send) {
    this.#context = context;
    this.#send = send;
    this.#volume = new GainNode(context);
    this.#ducking = new GainNode(context);
    this.#volume.connect(this.#ducking).connect(context.destination);
  }

  receive(type, data, samples) {
    if (type === "clock") {
      const us = Math.round(1000 * performance.now()) % CLOCK_WRAP_US;
      this.#send("clock", { probe: data.probe, us });
    }
    if (type === "music-stop") this.stop();
    if (type === "music-chunk" && samples.length > 1) this.#add(data, samples);
  }

  duck(ducked) {
    if (ducked === this.#ducked) return;
    this.#ducked = ducked;
    this.#glide(this.#ducking, ducked ? DUCKED : 1, ducked ? DIP_S : RISE_S);
  }

  /** What was scheduled plays out unheard. */
  stop() {
    if (this.#fader) this.#glide(this.#fader, 0, DIP_S);
    this.#take = this.#fader = null;
  }

  #add({ take, at_us: atUs, gain }, samples) {
    const context = this.#context;
    const { sampleRate } = context;
    const dueS = this.#contextTime(atUs);
    this.#earlyS += SMOOTHING * (dueS - this.#nextFrame / sampleRate - this.#earlyS);
    if (take !== this.#take || Math.abs(this.#earlyS) > JUMP_S) {
      this.stop();
      this.#take = take;
      this.#fader = new GainNode(context);
      this.#nextFrame = Math.round(dueS * sampleRate);
      this.#earlyS = 0;
    }
    this.#glide(this.#volume, gain / FULL_GAIN, DIP_S);

    const slip = Math.abs(this.#earlyS) > STEADY_S ? Math.sign(this.#earlyS) : 0;
    const buffer = new AudioBuffer({ length: samples.length + slip, sampleRate });
    const wave = buffer.getChannelData(0);
    for (let at = 0; at < wave.length; at++) wave[at] = (samples[at] ?? samples[at - 1]) / 32768;
    const startS = this.#nextFrame / sampleRate;
    this.#nextFrame += buffer.length;
    if (startS < context.currentTime) return; // too late to be in step
    const source = new AudioBufferSourceNode(context, { buffer });
    source.connect(this.#fader).connect(this.#volume);
    source.start(startS);
  }

  /** When to play what is to be in the air at that reading of our clock. */
  #contextTime(atUs) {
    const { contextTime, performanceTime } = this.#context.getOutputTimestamp();
    const aheadUs = atUs - 1000 * performanceTime;
    return contextTime + (aheadUs - CLOCK_WRAP_US * Math.round(aheadUs / CLOCK_WRAP_US)) / 1e6;
  }

  #glide(node, gain, timeConstantS) {
    node.gain.setTargetAtTime(gain, this.#context.currentTime, timeConstantS);
  }
}
