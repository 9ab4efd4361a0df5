"""The GPIO numbers of the ESP32-S3 build in hardware/esp32.md."""

DEFAULT_PINS = {
    "microphone_sck": 4,
    "microphone_ws": 5,
    "microphone_sd": 6,
    "speaker_bclk": 15,
    "speaker_lrc": 16,
    "speaker_din": 7,
    "i2c_sda": 8,
    "i2c_scl": 9,
    "radar_tx": 17,  # the board sends on this one, so it goes to the radar's RX
    "radar_rx": 18,
    "light": 21,
    "mute": 10,
    "button": 11,
}
