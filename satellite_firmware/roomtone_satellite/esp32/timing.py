"""The sizes of the board's audio buffers."""

RATE = 16_000  # of both the microphone and the speaker
BLOCK_MS = 20
BLOCK_BYTES = 2 * RATE * BLOCK_MS // 1000

MICROPHONE_HOLDS_MS = 320  # in the I2S driver, while Python is busy
# A longer stall is a gap in the sound. A longer lead would delay each reply, and each pause.
SPEAKER_LEAD_BLOCKS = 4
SPEAKER_HOLDS_MS = 320  # so far beyond the lead that a write never waits
