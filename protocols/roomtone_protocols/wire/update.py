"""The events and limits of a firmware update over the paired link (docs/reference/link.md)."""

# From the hub
OFFER = "update-offer"
DATA = "update-data"
RESTART = "update-restart"
QUERY = "update-query"

# From the board
ASK = "update-ask"
READY = "update-ready"
FAILED = "update-failed"
STATE = "update-state"

CHUNK_BYTES = 4096  # one block of flash, so a step holds the audio up for about one erasure
MAX_FILES = 200
MAX_FIRMWARE_BYTES = 1024 * 1024
MAX_PATH_LENGTH = 100
TRIAL_S = 90  # main.py's limit for new firmware to join the Wi-Fi and be welcomed

VERSION_FILE = "version"
WAKE_WORD_FILE = "wake_word.bin"  # never sent: each board keeps its own

_NAME_LETTERS = "abcdefghijklmnopqrstuvwxyz0123456789_."


def stays_in_slot(path: str) -> bool:
    return len(path) <= MAX_PATH_LENGTH and all(
        name and name[0] != "." and all(letter in _NAME_LETTERS for letter in name)
        for name in path.split("/")
    )
