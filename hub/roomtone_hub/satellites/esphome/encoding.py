"""Sound as the kind of file that a device's media player asks for, a piece at a time."""

from typing import NamedTuple

import aioesphomeapi as api
import av
import numpy as np

from roomtone_hub.satellites.dialler import NeedsSetup
from roomtone_models.audio import Audio, Samples


class Codec(NamedTuple):
    container: str
    encoder: str
    content_type: str


CODECS = {
    "flac": Codec("flac", "flac", "audio/flac"),
    "wav": Codec("wav", "pcm_s16le", "audio/wav"),
    "mp3": Codec("mp3", "libmp3lame", "audio/mpeg"),
    "opus": Codec("ogg", "libopus", "audio/ogg; codecs=opus"),
}
LAYOUTS = {1: "mono", 2: "stereo"}
RATES = range(8000, 96_001)


class Format(NamedTuple):
    name: str = "mp3"  # what players that name no format can play
    rate: int = 48_000
    channels: int = 1


def format_for(player: api.MediaPlayerInfo) -> Format:
    """Raises `NeedsSetup`."""
    if not player.supported_formats:
        return Format()
    if wanted := _first_usable(sorted(player.supported_formats, key=_is_for_music)):
        return wanted
    raise NeedsSetup("its media player takes no format that the hub makes. Set its format to FLAC")


def music_format_for(player: api.MediaPlayerInfo) -> Format | None:
    """A player whose only pipeline is for speech could not speak while it played music."""
    if not player.supported_formats:
        return Format(channels=2)
    offers = filter(_is_for_music, player.supported_formats)
    return _first_usable(sorted(offers, key=lambda offer: offer.format.lower() != "flac"))


def _is_for_music(offer: api.MediaPlayerSupportedFormat) -> bool:
    return offer.purpose != api.MediaPlayerFormatPurpose.ANNOUNCEMENT


def _first_usable(offers: list[api.MediaPlayerSupportedFormat]) -> Format | None:
    for offer in offers:
        wanted = Format(
            offer.format.lower(), offer.sample_rate or Format().rate, offer.num_channels or 1
        )
        if wanted.name in CODECS and wanted.rate in RATES and wanted.channels <= 2:
            return wanted
    return None


class Encoder:
    """Its methods block, and return the next bytes of the file."""

    def __init__(self, wanted: Format) -> None:
        self._format, self._written = wanted, bytearray()
        codec = CODECS[wanted.name]
        # Tags and padding would only be more for a small decoder to skip.
        options = {"flush_packets": "1", "fflags": "+bitexact", "metadata_header_padding": "0"}
        self._file = av.open(self, "w", format=codec.container, container_options=options)
        stream = self._file.add_stream(codec.encoder, wanted.rate, layout=LAYOUTS[wanted.channels])
        assert isinstance(stream, av.AudioStream)
        self._stream = stream

    def encode(self, audio: Audio) -> bytes:
        if not len(audio.samples):
            return b""
        samples = audio.at_rate(self._format.rate).samples
        frames = np.repeat(samples[:, np.newaxis], self._format.channels, axis=1)
        return self.encode_frames(frames, self._format.rate)

    def encode_frames(self, frames: Samples, rate: int) -> bytes:
        """Take a row for each frame. PyAV converts the rate and the channels, if they differ."""
        layout = LAYOUTS[frames.shape[1]]
        frame = av.AudioFrame.from_ndarray(frames.reshape(1, -1), "s16", layout)
        frame.sample_rate = rate
        self._file.mux(self._stream.encode(frame))
        return self._take()

    def finish(self) -> bytes:
        self._file.mux(self._stream.encode(None))
        self._file.close()
        return self._take()

    def write(self, data: bytes) -> None:
        """For PyAV. With no `seek`, it writes a file that can be played as it grows."""
        self._written += data

    def _take(self) -> bytes:
        written, self._written = self._written, bytearray()
        return bytes(written)
