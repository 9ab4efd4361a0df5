# One program for every kind of device. Its environment says which it is.
esphome:
  name: device
  on_boot:
    lambda: |-
      if (getenv("PLAYS_URLS")) {
        id(assistant).set_speaker(nullptr);
        id(assistant).set_media_player(id(player));
      }
      id(assistant).set_use_wake_word(getenv("ALWAYS_STREAMS"));

host:
logger:
api:

external_components:
  - source: components

pipes:
  microphone: {id: ears}
  speaker: {id: mouth}
  player: {id: player, name: Player}

voice_assistant:
  id: assistant
  microphone: ears
  speaker: mouth
  on_client_connected:
    lambda: if (getenv("ALWAYS_STREAMS")) id(assistant).request_start(true, true);
  on_timer_finished:
    logger.log: Ringing by itself

button:
  - platform: template
    name: Wake
    on_press:
      voice_assistant.start:
        wake_word: Hey Jarvis

text_sensor:
  - platform: template
    name: URL
    lambda: return id(player).url;
    update_interval: 50ms

binary_sensor:
  - platform: template
    name: Busy
    lambda: return id(assistant).is_running();
  - platform: template
    name: Listening
    lambda: return id(ears).is_running();
