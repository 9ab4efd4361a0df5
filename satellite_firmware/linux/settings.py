"""What the owner can set on a satellite."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Settings:
    wake_word: str = "hey_jarvis"  # a built-in name, or a model's path
    wake_engine: Literal["micro", "open"] = "micro"
    speaker_rate: int = 16_000  # of the speech that the hub sends, whatever the sound card's
    discovery: bool = False
    echo_cancellation: bool = True
    noise_suppression: bool = False
    gain_db: float = 0.0
    output_latency_ms: int = 40  # a sound card's own figure is added to this
