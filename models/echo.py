"""Taking a speaker's own sound out of the microphone beside it, with WebRTC's canceller."""

from pywebrtc_audio import AudioProcessor

from models.audio import RATE, Samples


class EchoCanceller:
    """Learns the room from what is played, so keep one for as long as the speaker stays put."""

    def __init__(self) -> None:
        self._webrtc = AudioProcessor(RATE, echo_cancellation=True)

    def clean(self, microphone: Samples, played: Samples) -> Samples:
        """Both are 16 kHz, of the same multiple of 10 ms. `played` must not lag its echo."""
        return self._webrtc.process(microphone, played)
