import asyncio
from dataclasses import replace

from tests.hub.settings.test_applying import edit
from tests.kit import tones
from tests.kit.supervised import supervised


async def test_a_change_of_settings_synthesises_nothing_again(tmp_path, monkeypatch):
    engines = replace(tones.engines(), speech_cache={})
    monkeypatch.setattr(tones, "engines", lambda: engines)
    async with supervised(tmp_path) as house:
        await asyncio.sleep(60)
        said, first = list(engines.voice.requests), house.hub
        assert (await edit(house, "units", "imperial")).is_success
        await asyncio.sleep(60)
        assert house.hub is not first
    assert said
    assert engines.voice.requests == said
