"""Plays audio to the firmware, on MicroPython or on the emulated chip."""

from roomtone_satellite.esp32 import dsp
from roomtone_satellite.esp32.wake_word import WakeWord, band_kernels, layer_kernels  # noqa: F401
from roomtone_satellite.esp32.wake_word.frontend import Frontend
from roomtone_satellite.esp32.wake_word.model_file import ModelFile


def read(path):
    with open(path, "rb") as file:  # noqa: PTH123
        return file.read()


def blocks(path, size):
    audio = read(path)
    return [audio[at : at + size] for at in range(0, len(audio), size)]


def features(model, audio):
    frontend, frame = Frontend(ModelFile(model)), bytearray(40)
    return [list(frame) for hop in blocks(audio, 320) if frontend.hear(hop, 0, frame)]


def scores(model, audio, size):
    wake_word = WakeWord(model)
    return [wake_word.score(block) for block in blocks(audio, size)]


def scores_after_reset(model, audio):
    """Stop at the wake, and go on with the same audio."""
    wake_word, hops = WakeWord(model), iter(blocks(audio, 320))
    while wake_word.score(next(hops)) < wake_word.threshold:
        pass
    wake_word.reset()
    return [wake_word.score(hop) for hop in hops]


def every_value(model, audio):
    wake_word = WakeWord(model)
    wake_word.score(read(audio))
    return list(wake_word._model.values)


def conditioned(raw, gain_db):
    conditioner, out, samples = dsp.Conditioner(gain_db), bytearray(320), []
    for block in blocks(raw, 640):
        conditioner.convert(block, out)
        samples += out
    return samples


def scaled(audio, gain):
    block = bytearray(read(audio))
    dsp.scale(block, gain)
    return list(block)


def level(audio):
    return dsp.level_db(read(audio))


def likelihoods(audio):
    vad = dsp.Vad()
    return [vad.hear(block, dsp.level_db(block)) for block in blocks(audio, 640)]
