// Watches a page from outside its own code: what reaches the speaker, and what leaves by socket.
async (scripted) => {
  const { tab } = await import("/static/satellite/tab.js");
  const probe = (window.probe = { tab, states: [], audioSent: 0, tracks: [], blocks: [] });
  tab.addEventListener("change", () => {
    if (probe.states.at(-1) !== tab.state) probe.states.push(tab.state);
  });
  probe.microphoneOn = () => probe.tracks.some((track) => track.readyState === "live");

  const send = WebSocket.prototype.send;
  WebSocket.prototype.send = function (message) {
    if (this.url.includes("/api/tab") && message.length > 500) probe.audioSent++;
    send.call(this, message);
  };

  // The recorder runs on the audio thread, so a busy machine costs it no samples.
  const addModule = AudioWorklet.prototype.addModule;
  AudioWorklet.prototype.addModule = async function (url) {
    await addModule.call(this, "/static/recorder.js");
    await addModule.call(this, url);
  };
  let context, recorder;
  const connect = AudioNode.prototype.connect;
  AudioNode.prototype.connect = function (target, ...rest) {
    if (target instanceof AudioDestinationNode) {
      if (context !== this.context) {
        context = this.context;
        recorder = new AudioWorkletNode(context, "recorder");
        recorder.port.onmessage = ({ data }) => probe.blocks.push(data);
        connect.call(recorder, target);
      }
      connect.call(this, recorder);
    }
    return connect.call(this, target, ...rest);
  };
  probe.audioClockS = () => context.currentTime;
  probe.sounding = () => probe.blocks.slice(-20).some((block) => block.some(Boolean));
  probe.recorded = () => {
    const size = probe.blocks[0]?.length ?? 0;
    const all = new Float32Array(size * probe.blocks.length);
    probe.blocks.forEach((block, index) => all.set(block, size * index));
    return [context.sampleRate, new Uint8Array(all.buffer).toBase64()];
  };

  const { getUserMedia } = navigator.mediaDevices ?? {};
  if (!getUserMedia) return;
  navigator.mediaDevices.getUserMedia = async (wanted) => {
    const stream = await getUserMedia.call(navigator.mediaDevices, wanted);
    probe.tracks.push(...stream.getTracks());
    return stream;
  };
  if (!scripted) return;

  // The room's air takes the device's place, on the page's own audio clock.
  let air;
  AudioContext.prototype.createMediaStreamSource = function (mediaStream) {
    air = new ConstantSourceNode(this, { offset: 0 });
    air.start();
    return Object.assign(air, { mediaStream });
  };
  probe.say = (base64, sampleRate) => {
    const samples = new Int16Array(Uint8Array.fromBase64(base64).buffer);
    const buffer = new AudioBuffer({ length: samples.length, sampleRate });
    buffer.copyToChannel(Float32Array.from(samples, (sample) => sample / 32768), 0);
    const voice = new AudioBufferSourceNode(context, { buffer });
    connect.call(voice, air.offset);
    voice.start();
  };
}
