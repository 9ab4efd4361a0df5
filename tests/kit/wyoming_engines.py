"""Engines that remember what they were given."""

import numpy as np

from roomtone_models.audio import Audio


class LocalEngines:
    name = "local"

    def __init__(self):
        self.heard, self.said = [], []
        self.rates = [22050]  # the last is kept

    async def transcribe(self, samples, starts_with="", expect=""):
        self.heard.append(samples)
        return f"{starts_with} local words".strip()

    async def say(self, text):
        self.said.append(text)
        rate = self.rates.pop(0) if len(self.rates) > 1 else self.rates[0]
        return Audio(np.full(rate, 1000, np.int16), rate)
