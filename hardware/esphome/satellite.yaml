# A voice satellite on an ESP32-S3 DevKitC N16R8, wired as for Roomtone's own firmware.
# docs/reference/satellites.md says how to install it. Delete the sections of any sensor that you leave out.

substitutions:
  name: kitchen
  wake_word: hey_jarvis # a microWakeWord model's name, or the path of its .json file

esphome:
  name: ${name}

esp32:
  variant: esp32s3
  flash_size: 16MB
  cpu_frequency: 240MHz
  framework:
    type: esp-idf

psram:
  mode: octal
  speed: 80MHz

wifi:
  ssid: !secret wifi_ssid
  password: !secret wifi_password
  power_save_mode: none # a sleeping radio delays every reply

api:
  encryption:
    key: !secret api_key

ota:
  - platform: esphome
    encryption: # with the key of the API

# The hub learns from the log that another program has the voice assistant.
logger:
  level: INFO # DEBUG would log what is said

i2s_audio:
  - id: microphone_bus
    i2s_bclk_pin: GPIO4
    i2s_lrclk_pin: GPIO5
  - id: speaker_bus
    i2s_bclk_pin: GPIO15
    i2s_lrclk_pin: GPIO16

microphone:
  - platform: i2s_audio # INMP441, with L/R to GND
    id: inmp441
    i2s_audio_id: microphone_bus
    i2s_din_pin: GPIO6
    adc_type: external
    channel: left
    bits_per_sample: 32bit
    correct_dc_offset: true

speaker:
  - platform: i2s_audio
    id: max98357a
    i2s_audio_id: speaker_bus
    i2s_dout_pin: GPIO7
    dac_type: external
    sample_rate: 48000
  - platform: mixer
    output_speaker: max98357a
    source_speakers:
      - id: speech
      - id: music

# With a media player, unlike with a bare speaker, it can announce and be interrupted.
media_player:
  - platform: speaker
    id: player
    name: Speaker
    announcement_pipeline:
      speaker: speech
      format: FLAC
      sample_rate: 48000
      num_channels: 1
    media_pipeline:
      speaker: music
      format: FLAC
      sample_rate: 48000
      num_channels: 1

# Ducking follows from the state, so no failure leaves the music down.
interval:
  - interval: 50ms
    then:
      - mixer_speaker.apply_ducking:
          id: music
          decibel_reduction: !lambda |-
            bool announcing = id(player).state == media_player::MEDIA_PLAYER_STATE_ANNOUNCING;
            return announcing || id(assistant).is_running() ? 30 : 0;
          duration: 50ms

micro_wake_word:
  microphone:
    microphone: inmp441
    gain_factor: 8
  stop_after_detection: false
  models:
    - model: ${wake_word}
  on_wake_word_detected:
    - voice_assistant.stop: # any reply or ring
    - wait_until:
        condition:
          not: voice_assistant.is_running
        timeout: 1s
    - voice_assistant.start:
        wake_word: !lambda return wake_word;

voice_assistant:
  id: assistant
  microphone:
    microphone: inmp441
    gain_factor: 8
  media_player: player
  on_client_connected:
    - micro_wake_word.start:
  on_client_disconnected:
    - micro_wake_word.stop:
    - light.turn_off: ring
  on_listening:
    - light.turn_on: { id: ring, red: 0%, green: 30%, blue: 100%, brightness: 60% }
  on_stt_vad_end:
    - light.turn_on: { id: ring, red: 100%, green: 60%, blue: 0%, brightness: 60% }
  on_tts_start:
    - light.turn_on: { id: ring, red: 0%, green: 100%, blue: 30%, brightness: 60% }
  on_end:
    - wait_until:
        not: voice_assistant.is_running
    - light.turn_off: ring

light:
  - platform: esp32_rmt_led_strip
    id: ring
    pin: GPIO21
    chipset: WS2812
    channel_colors: GRB
    num_leds: 12
    default_transition_length: 0s

i2c:
  sda: GPIO8
  scl: GPIO9

uart:
  tx_pin: GPIO17
  rx_pin: GPIO18
  baud_rate: 256000

ld2410:

sensor:
  - platform: sht4x
    temperature:
      name: Temperature
    humidity:
      name: Humidity
  - platform: ld2410
    detection_distance:
      name: Detection distance

binary_sensor:
  - platform: ld2410
    has_target:
      name: Presence
  - platform: gpio
    name: Mute
    pin:
      number: GPIO10
      mode: INPUT_PULLUP
      inverted: true
    trigger_on_initial_state: true
    filters:
      - delayed_on_off: 30ms
    on_press:
      - microphone.mute: inmp441
      - voice_assistant.stop:
    on_release:
      - microphone.unmute: inmp441
