import re
from datetime import datetime
from zoneinfo import ZoneInfo

from playwright.async_api import expect

from roomtone_hub.actions.pin import store_pin
from roomtone_hub.app.startup import running_hub
from roomtone_hub.config import load_config
from roomtone_hub.home.devices import Kind
from tests.kit import tones
from tests.kit.browser import button, card, double_tap, signed_in_page, toy_hub
from tests.kit.every_kind import add_feeder, every_kind, name_of
from tests.kit.quiet_hub import EMPTY_HOUSE, write_config
from tests.kit.rooms import until

PIN = "4821"


def device(page, name):
    return page.get_by_role("group", name=name, exact=True)


async def test_every_kind_of_device_is_on_a_card_and_is_worked_from_there(tmp_path):
    store_pin(tmp_path / "data", PIN)
    async with signed_in_page(toy_hub(tmp_path, every_kind())) as page:
        state_of = page.hub.house.state_of
        add_feeder(page.hub.house)
        await expect(page.locator(".device")).to_have_count(len(Kind))
        await expect(card(page, "Porch")).to_contain_text("Spare LockLocked")

        await page.get_by_role("switch", name=name_of(Kind.SWITCH)).click()
        await button(page, "Open: Spare Cover").click()
        await page.get_by_label("Spare Fan speed").fill("75")
        await page.get_by_label("Spare Select option").select_option("Firm")
        await page.get_by_label("Spare Climate target").fill("22.5")
        await page.keyboard.press("Enter")
        await page.get_by_label("Cat Feeder portion").fill("30")
        await page.keyboard.press("Tab")
        await expect(device(page, "Spare Cover")).to_contain_text("100%")
        await until(lambda: state_of("Cat Feeder").read("portion") == 30)
        await until(
            lambda: state_of("Spare Switch").on and state_of("Spare Climate").degrees == 22.5
        )
        await until(lambda: state_of("Spare Fan").read("speed") == 75)
        await until(lambda: state_of("Spare Select").read("value") == "Firm")

        await page.get_by_label("Spare Climate target").fill("90")
        await page.keyboard.press("Enter")
        await expect(page.locator("#notice")).to_contain_text("from 5 to 35")
        await expect(page.get_by_label("Spare Climate target")).to_have_value("22.5")

        await button(page, "Unlock: Spare Lock").click()
        await page.get_by_label("PIN", exact=True).fill(PIN)
        assert not state_of("Spare Lock").on
        await button(page, "Yes").click()
        await expect(card(page, "Porch")).to_contain_text("Unlocked")


async def test_a_double_tap_answers_one_request(tmp_path):
    heaters = ", ".join(
        f'{{ name = "{name}", room = "shed", kind = "switch", confirm = true }}'
        for name in ("Kiln", "Oven")
    )
    running = toy_hub(tmp_path, f"{EMPTY_HOUSE}virtual_device = [{heaters}]")
    async with signed_in_page(running) as page:
        for count, name in enumerate(("Kiln", "Oven"), 1):
            await page.get_by_role("switch", name=name).click()
            await expect(button(page, "Yes")).to_have_count(count)
        has_moved_up = lambda: expect(page.locator(".approval")).to_have_count(1)  # noqa: E731
        await double_tap(page, button(page, "Yes").first, has_moved_up)
        await button(page, "No").click()
        await expect(page.locator(".approval")).to_have_count(0)
        assert [page.hub.house.state_of(name).on for name in ("Kiln", "Oven")] == [True, False]


async def test_the_year_plot_names_the_houses_day_west_of_greenwich(tmp_path):
    zone = "America/Los_Angeles"
    config = load_config(write_config(tmp_path, EMPTY_HOUSE.replace("Europe/London", zone)))
    moment = [datetime(2027, 3, 10, 9, tzinfo=ZoneInfo(zone))]
    running = running_hub(config, tones.engines(), lambda: moment[0])
    async with signed_in_page(running, locale="en-US") as page:
        readout = page.locator("figcaption span").first
        page.hub.readings.report("study", "probe", "temperature", 18)
        await page.get_by_role("link", name="Study").click()
        await button(page, "Year").click()
        await expect(readout).to_have_text("18 °C · Wed, Mar 10")
        moment[0] = moment[0].replace(hour=20)  # it is the 11th in UTC
        page.hub.readings.report("study", "probe", "temperature", 21)
        await expect(readout).to_have_text(re.compile(r"^(?!18 ).* · Wed, Mar 10$"))
