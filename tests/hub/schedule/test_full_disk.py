"""What happened while the disk was full is recorded once it has room."""

import asyncio

import pytest

from tests.kit.schedule_home import Household


async def fill(database):
    """SQLite's own limit on a file's size gives the same error, once a deletion needs room."""
    await database.execute("CREATE TABLE ballast (weight)")
    for table in ("timers", "appointments"):
        await database.execute(
            f"CREATE TRIGGER {table}_need_room AFTER DELETE ON {table}"
            " BEGIN INSERT INTO ballast VALUES (zeroblob(1000000)); END"
        )
    await database.execute("PRAGMA max_page_count = 1")


@pytest.mark.parametrize("wish", ["set a timer for 1 minute", "remind me in 1 minute to stir"])
async def test_what_rang_on_a_full_disk_does_not_ring_again_after_a_restart(tmp_path, wish):
    home = Household(tmp_path)
    async with home.running():
        await home.say(wish)
        await fill(home.database)
        await asyncio.sleep(120)
        assert len(home.rings) == 1
        # This would fit, but must not overtake the write that is waiting.
        assert (await home.reply("set a timer for 5 hours")).failed

        await home.database.execute("PRAGMA max_page_count = 100000")
        assert not (await home.reply("set a timer for 5 hours")).failed
    async with home.running():
        await asyncio.sleep(120)
        assert await home.say("how long is left") == "4 hours and 58 minutes left."
    assert len(home.rings) == 1
