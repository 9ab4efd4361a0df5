import asyncio
import logging


async def restart_with(home, **settings):
    await home.stop_hub()
    home.settings = settings
    await home.start_hub()
    await asyncio.sleep(2)


async def test_words_are_forgotten_after_the_days_that_were_set(home):
    await restart_with(home, keep_transcripts_days=2)
    await home.hub.responder.ask("turn on the hall lamp", "hall")
    home.skip_days(1.5)
    await home.stop_hub()
    await home.start_hub()
    assert len(await home.hub.traces.recent(9)) == 1

    home.skip_days(1)
    await home.stop_hub()
    await home.start_hub()
    await asyncio.sleep(1)
    assert await home.hub.traces.recent(9) == []


async def test_with_no_days_no_word_reaches_the_disk_or_the_log(home, tmp_path, caplog):
    caplog.set_level(logging.DEBUG, "roomtone_hub")
    await home.hub.responder.ask("my password is marmalade", "hall")
    await restart_with(home, keep_transcripts_days=0)
    await home.kitchen.say("my password is marmalade")
    await home.kitchen.heard()

    assert await home.outcomes() == ["not understood"]
    await home.stop_hub()
    assert not any(b"marmalade" in file.read_bytes() for file in tmp_path.iterdir())
    assert "marmalade" not in caplog.text
