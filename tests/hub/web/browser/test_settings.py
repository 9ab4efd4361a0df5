"""Setting a house up from the page alone."""

import tomllib
from contextlib import asynccontextmanager

from playwright.async_api import expect

from roomtone_hub.config import Config
from roomtone_hub.config.file import parse_config
from roomtone_hub.settings import settings
from tests.kit.browser import button, card, signed_in_page, submit, visit
from tests.kit.fake_home_assistant import TOKEN, FakeHomeAssistant
from tests.kit.quiet_hub import EMPTY_HOUSE
from tests.kit.supervised import supervised


def off_the_network(content: bytes, file) -> Config:
    """A house with no file would take the usual ports and the usual data folder."""
    apart = parse_config(EMPTY_HOUSE.encode(), file)
    kept = {key: getattr(apart, key) for key in ("data_dir", "discovery", "http", "link")}
    return parse_config(content, file).model_copy(update=kept)


async def test_from_no_config_file_to_a_house_that_every_tab_shows(tmp_path, monkeypatch):
    monkeypatch.setattr(settings, "parse_config", off_the_network)
    monkeypatch.setattr(settings, "LOOK_EVERY_S", 0.1)
    file = tmp_path / "house.toml"

    @asynccontextmanager
    async def running():
        async with supervised(tmp_path, None) as supervisor:
            yield supervisor.hub

    phone = {"viewport": {"width": 320, "height": 640}, "timezone_id": "Pacific/Chatham"}
    async with FakeHomeAssistant() as home, signed_in_page(running(), **phone) as page:
        dialog, title = page.get_by_role("dialog"), page.get_by_role("heading", level=1)
        await expect(title).to_have_text("Welcome")
        async with page.expect_response("**/settings/sample") as sample:
            await button(page, "Hear the voice").click()
        assert (await (await sample.value).body()).startswith(b"RIFF")
        await button(page, "Next").click()

        await button(page, "Connect Home Assistant").click()
        await submit(page, "Connect", Address=home.login.address, Token="wrong")
        await expect(dialog.get_by_role("alert")).to_contain_text("does not accept the token")
        await submit(page, "Connect", Token=TOKEN)
        await button(dialog, "Done").click()  # it tells of what was left out
        await expect(card(page, "Lights and devices")).to_contain_text("Working")
        assert TOKEN not in await page.content()

        other = await page.context.new_page()
        await other.goto(page.url.partition("#")[0])
        await visit(other, "Settings")
        await button(other, "Set a PIN").click()
        await other.get_by_label("New PIN, again").fill("4821")
        await submit(other, "Save", **{"New PIN": "4821"})
        await expect(card(other, "PIN")).to_contain_text("A PIN is set")

        await page.bring_to_front()
        await button(page, "Next").click()
        await button(page, "Add a person").click()
        await dialog.get_by_label("A child").check()
        await submit(page, "Save", Name="<b>Mia</b>")
        await expect(dialog).to_be_hidden()
        assert (
            "<b>Mia</b>" in await card(page, "People").inner_text()
        )  # at once, and not in a while
        assert tomllib.loads(file.read_text())["person"] == [{"name": "<b>Mia</b>", "child": True}]
        assert await page.evaluate("document.documentElement.scrollWidth") == 320

        await button(page, "Remove <b>Mia</b>").click()
        await submit(page, "Confirm", **{"Present PIN": "1111"})
        await expect(dialog.get_by_role("alert")).to_contain_text("not the PIN")
        await submit(page, "Confirm", **{"Present PIN": "4821"})
        await expect(card(page, "People")).not_to_contain_text("Mia")

        await other.bring_to_front()
        await button(other, "Undo: Removed the person “<b>Mia</b>”").click()
        await expect(card(other, "People")).to_contain_text("Child")

        await button(other, "Add a room").click()
        await submit(other, "Save", Name="Attic")
        await visit(other, "Rooms")
        await expect(card(other, "Attic")).to_contain_text("No device or satellite yet")
        await expect(card(other, "Kitchen")).not_to_contain_text("State unknown")

        file.write_text(file.read_text().replace("child", "chlid"))
        await expect(other.get_by_role("alert").filter(has_text="last good")).to_contain_text(
            'did you mean "child"'
        )
