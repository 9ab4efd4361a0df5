// The browser's microphone, held only while it is wanted, as 16 kHz frames.

export const FRAME_MS = 32;

export const PROMPT_AFTER_MS = 700; // a microphone that is allowed opens sooner
export const PROMPTING =
  "The browser is asking whether this page may use the microphone. Choose Allow, beside the address.";

// Only the echo is taken out: suppressing noise blurs words, and the hub judges voices by level.
const WANTED = { echoCancellation: true, noiseSuppression: false, autoGainControl: false };
const PROBLEMS = {
  NotAllowedError:
    "The browser may not use the microphone. Allow it in this site's settings, " +
    "beside the address, and press the button again.",
  NotFoundError: "No microphone was found. Plug one in, and press the button again.",
  NotReadableError:
    "The microphone cannot be opened. Close any program that is using it, " +
    "and check that the system lets this browser use it.",
};

export class Microphone {
  #context;
  #node;
  #onLost;
  #opening = null;
  #source = null;

  constructor(context, onFrame, onLost) {
    this.#context = context;
    this.#onLost = onLost;
    this.#node = new AudioWorkletNode(context, "capture", {
      channelCount: 1,
      channelCountMode: "explicit",
    });
    this.#node.port.onmessage = ({ data }) => this.on && onFrame(data);
    this.#node.connect(context.destination); // it is silent, but some browsers run no dead end
  }

  get on() {
    return this.#source !== null;
  }

  /** The browser has been asked for it, and has not answered. */
  get awaited() {
    return this.#opening !== null && !this.on;
  }

  /** Rejects with a message for the person. After a `close` meanwhile, it stays off. */
  open() {
    const opening = (this.#opening ??= navigator.mediaDevices.getUserMedia({ audio: WANTED }).then(
      (stream) => (this.#opening === opening ? this.#connect(stream) : release(stream)),
      (error) => {
        if (this.#opening === opening) this.#opening = null;
        throw new Error(PROBLEMS[error.name] ?? `The microphone failed: ${error.message}`);
      },
    ));
    return opening;
  }

  close() {
    this.#source?.disconnect();
    if (this.#source) release(this.#source.mediaStream);
    this.#source = this.#opening = null;
  }

  #connect(stream) {
    this.#source = this.#context.createMediaStreamSource(stream);
    this.#source.connect(this.#node);
    stream.getAudioTracks()[0].onended = () => {
      this.close();
      this.#onLost("The microphone was unplugged or taken away. Press the button to try again.");
    };
  }
}

function release(stream) {
  for (const track of stream.getTracks()) track.stop();
}
