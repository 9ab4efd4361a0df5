"""Hearing a voice before it is chosen."""

import asyncio
import io
import wave
from collections.abc import Mapping

from roomtone_hub.config import Config
from roomtone_hub.settings.edits import check_voice_name
from roomtone_hub.settings.refusals import Refused
from roomtone_hub.speech.engines import Engines
from roomtone_hub.speech.local_engines import chosen_voice
from roomtone_hub.turn.responder import Responder
from roomtone_models.errors import ModelError
from roomtone_models.piper_voices import piper_voices_for

SENTENCES = 3
_SUPERTONIC_VOICES = [f"{sex}{number}" for sex in "MF" for number in range(1, 6)]


def voices_on_offer(config: Config, code: str) -> list[str]:
    """The one in use comes first."""
    known = _SUPERTONIC_VOICES if config.speech.engine == "supertonic" else piper_voices_for(code)
    return list(dict.fromkeys(filter(None, [chosen_voice(config, code), *known])))


class VoiceSamples:
    def __init__(self, engines: Engines, responders: Mapping[str, Responder]) -> None:
        self._engines, self._responders = engines, responders
        self._one_at_a_time = asyncio.Lock()  # each voice takes about 100 MiB

    async def wav(self, code: str, name: str | None) -> bytes:
        """Some of the hub's usual replies. With no name, in the voice that it has now."""
        if code not in self._responders:
            raise Refused(f'Nothing in the house speaks "{code}". Choose that language first.')
        engines, replies = self._engines.of(code), self._responders[code].common_replies
        text, voice = " ".join((await asyncio.to_thread(replies))[1 : 1 + SENTENCES]), engines.voice
        if name is not None:
            check_voice_name(name)
        async with self._one_at_a_time:
            try:
                if name and engines.load_voice:
                    voice = await asyncio.to_thread(engines.load_voice, name)
            except ModelError as error:
                raise Refused(str(error)) from None
            audio = await voice.say(text or "1, 2, 3.")
        with wave.open(file := io.BytesIO(), "wb") as sound:
            sound.setparams((1, 2, audio.rate, 0, "NONE", ""))
            sound.writeframes(audio.samples.tobytes())
        return file.getvalue()
