"""Teaching from a turn that went wrong, with a hub that follows its config file."""

import tomllib
from contextlib import asynccontextmanager
from types import SimpleNamespace

from playwright.async_api import expect

from roomtone_hub.actions.pin import store_pin
from tests.hub.web.browser.test_views import PHONE, fits, say
from tests.kit.browser import button, card, signed_in_page, submit, visit
from tests.kit.quiet_hub import EMPTY_HOUSE, LIGHTS
from tests.kit.supervised import supervised

GATE = 'virtual_device = [{ name = "Side Gate", room = "hall", kind = "door", may_open = true }]\n'
CONFIG = f"# Our house\n{EMPTY_HOUSE}{LIGHTS}{GATE}"


async def test_what_is_taught_works_at_once_keeps_its_guard_and_can_be_removed(tmp_path):
    @asynccontextmanager
    async def running():
        async with supervised(tmp_path, CONFIG) as supervisor:
            yield SimpleNamespace(sign_in_link=supervisor.hub.sign_in_link, of=supervisor)

    store_pin(tmp_path / "data", "4821")
    async with signed_in_page(running(), viewport=PHONE) as page:
        supervisor, file = page.hub.of, tmp_path / "house.toml"

        async def reply(words):
            return (await supervisor.hub.responder.ask(words, "study")).reply

        await reply("turn on the big moon")
        await visit(page, "Turns")
        await page.locator("summary").click()
        await button(page, "Teach it").click()
        await submit(page, "Teach", **{"I mean": "light up the blorp"})
        await expect(page.get_by_role("dialog")).to_contain_text("does not know those words")
        await fits(page)
        await submit(page, "Teach", **{"I mean": "turn on the ceiling"})
        await button(page, "Learn").click()
        await expect(page.locator("#notice")).to_contain_text("big moon")
        await reply("set the big moon to 30 percent")
        assert supervisor.hub.house.state_of("Ceiling").percent == 30

        await visit(page, "Chat")
        await say(page, "sesame", "Sorry")
        await button(page, "Teach it").click()
        await submit(page, "Teach", **{"I mean": "open the side gate"})
        await expect(page.locator("#notice")).to_contain_text("sesame")
        assert "PIN" in await reply("sesame")
        assert not supervisor.hub.house.state_of("Side Gate").on

        await visit(page, "What can I say?")
        await expect(card(page, "Run your routines")).to_contain_text("Sesame")
        await expect(card(page, "Control lights")).to_contain_text("the Ceiling")
        await expect(card(page, "Not set up yet")).to_contain_text("language model")
        await fits(page)
        taught = card(page, "Your names and phrases").get_by_role("listitem")
        for left, words in [(1, "sesame"), (0, "big moon")]:
            await button(page, f"Remove “{words}”").click()
            await expect(taught).to_have_count(left)
        assert "Sorry" in await reply("sesame")
        left = {key: one for key, one in tomllib.loads(file.read_text()).items() if one != []}
        assert left == tomllib.loads(CONFIG)
        assert file.read_text().startswith("# Our house")
