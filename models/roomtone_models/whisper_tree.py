"""Whisper's decoder on one piece of audio.

The sentences that are written or asked about form a tree: the prompt, the audio's keys and values,
and the words that sentences open with in common are worked out once.
"""

from collections.abc import Sequence

import numpy as np

from roomtone_models.whisper_network import POSITION_AXES, Decoder, Floats, KeysAndValues

Tokens = tuple[int, ...]

SILENCE_STRIDE = 16
STARTS_AT_ONCE = 32  # each has a row as long as the vocabulary
_HIDDEN = -1e9


class Silence:
    """Stands in for the rest of the 30 s. Each position that is kept counts for those skipped."""

    def __init__(self, decoder: Decoder, encoded: Floats) -> None:
        self._decoder = decoder
        self._audio = decoder.keys_and_values(np.ascontiguousarray(encoded[::SILENCE_STRIDE]))

    def after(self, speech: Floats) -> "DecoderTree":
        start, audio = -(-len(speech) // SILENCE_STRIDE), []
        for at, said in enumerate(self._decoder.keys_and_values(speech)):
            axis = POSITION_AXES[at % 2]
            audio.append(np.concatenate([said, np.split(self._audio[at], [start], axis)[1]], axis))
        bias = np.full(audio[0].shape[POSITION_AXES[0]], np.log(SILENCE_STRIDE), np.float32)
        bias[: len(speech)] = 0
        return DecoderTree(self._decoder, audio, bias)


class DecoderTree:
    """One thread at a time may use it."""

    def __init__(self, decoder: Decoder, audio: KeysAndValues, audio_bias: Floats) -> None:
        self._decoder, self._audio, self._audio_bias = decoder, audio, audio_bias
        self._past = [np.split(one, [0], POSITION_AXES[at % 2])[0] for at, one in enumerate(audio)]
        self._states: list[Floats] = []  # one for each node
        self._nodes: dict[Tokens, list[int]] = {(): []}  # those on the way to each

    def log_probabilities(
        self, starts: Sequence[Tokens], tokens: Sequence[int] | slice = slice(None)
    ) -> Floats:
        """Return that of each token after each start."""
        self._grow(starts)
        nodes, places = np.unique([self._nodes[one][-1] for one in starts], return_inverse=True)
        rows = []
        for some in np.split(nodes, range(STARTS_AT_ONCE, len(nodes), STARTS_AT_ONCE)):
            states = np.array([self._states[node] for node in some])
            rows.append(self._decoder.log_probabilities(states)[:, tokens])
        return np.concatenate(rows)[places]

    def _grow(self, starts: Sequence[Tokens]) -> None:
        new: list[Tokens] = []
        for start in starts:
            known = next(at for at in range(len(start), -1, -1) if start[:at] in self._nodes)
            for length in range(known + 1, len(start) + 1):
                path = start[:length]
                self._nodes[path] = [*self._nodes[path[:-1]], len(self._states) + len(new)]
                new.append(path)
        if not new:
            return
        mask = np.full((len(new), len(self._states) + len(new)), _HIDDEN, np.float32)
        for row, path in zip(mask, new, strict=True):
            row[self._nodes[path]] = 0
        tokens, positions = [path[-1] for path in new], [len(path) - 1 for path in new]
        states, self._past = self._decoder.decode(
            tokens, positions, mask, self._past, self._audio, self._audio_bias
        )
        self._states.extend(states)
