"""Reading any ordinary audio file, and writing WAV."""

import math
import wave
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import av
import numpy as np

from roomtone_models.audio import RATE, Audio, Samples


class AudioFileError(Exception):
    """A file could not be read or written as sound; the message gives the cure."""


def read_audio(path: Path, longest_s: float = math.inf) -> Audio:
    """Return the file's first sound track as 16 kHz mono, reading no more than `longest_s`."""
    pieces, count = [], 0
    try:
        with path.open("rb") as file:
            for piece in decode(file) if file.peek(1) else ():
                pieces.append(piece)
                count += len(piece)
                if count > longest_s * RATE:
                    raise AudioFileError(
                        f"{path} is longer than {longest_s:g} s. Cut it down to the part you need."
                    )
    except (av.FFmpegError, ValueError) as error:
        raise AudioFileError(
            f"{path} is not an audio file, or is damaged. Give a WAV, FLAC, MP3, M4A or Ogg file."
        ) from error
    except OSError as error:
        raise AudioFileError(f"Cannot read {path}: {error.strerror}.") from error
    if not count:
        raise AudioFileError(f"{path} holds no sound. Record it again.")
    return Audio(np.concatenate(pieces), RATE)


def decode(file: BinaryIO) -> Iterator[Samples]:
    """Yield 16 kHz mono. Raises `av.FFmpegError` or `ValueError`."""
    resampler = av.AudioResampler("s16", "mono", RATE)
    # A playlist is a text file that would otherwise have FFmpeg fetch whatever it names.
    with av.open(file, "r", options={"protocol_whitelist": "none"}, metadata_errors="ignore") as f:
        if not f.streams.audio:
            return
        for frame in f.decode(audio=0):
            yield from (part.to_ndarray()[0] for part in resampler.resample(frame))
        yield from (part.to_ndarray()[0] for part in resampler.resample(None))


def write_wav(path: Path, audio: Audio) -> None:
    try:
        with path.open("wb") as file, wave.open(file, "wb") as out:
            out.setnchannels(1)
            out.setsampwidth(2)
            out.setframerate(audio.rate)
            out.writeframes(audio.samples.tobytes())
    except OSError as error:
        raise AudioFileError(f"Cannot write {path}: {error.strerror}.") from error
