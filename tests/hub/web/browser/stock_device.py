"""The owner finds a stock device and approves it. Run it in an empty network namespace."""

import asyncio
import sys
from contextlib import aclosing
from pathlib import Path

import ifaddr
from playwright.async_api import expect
from wyoming.event import async_write_event
from wyoming.info import Info
from zeroconf.asyncio import AsyncZeroconf

from roomtone_hub.support.tasks import Tasks
from tests.hub.web.dashboard.announced_devices import HOST, PI, SEARCHING, announce, plug_in
from tests.kit.browser import button, card, signed_in_page, submit, toy_hub, visit
from tests.kit.quiet_hub import LIGHTS
from tests.kit.rooms import StockRoom, until


class AnnouncedRoom(StockRoom):
    async def _handle(self, event, writer):
        if event.type == "describe":
            await async_write_event(Info(satellite=PI).event(), writer)
        else:
            await super()._handle(event, writer)


async def scenario(folder):
    plug_in()
    device = AnnouncedRoom()
    await device.switch_on(HOST)
    async with (
        asyncio.timeout(150),
        signed_in_page(toy_hub(folder, SEARCHING + LIGHTS)) as page,
        AsyncZeroconf(interfaces=[HOST]) as network,
        aclosing(Tasks()) as tasks,
    ):
        await announce(network, "pi", "wyoming", device.port)
        await visit(page, "Satellites")
        approve, listed = button(page, "Approve Hall Pi"), card(page, "In the house")
        while not await approve.count():  # a busy computer may miss an answer
            async with page.expect_response("**/api/discovered*"):
                await button(page, "Search").click()
            await expect(button(page, "Search")).to_be_visible()
        assert not device.received  # it has only been asked what it is

        await approve.click()
        await submit(page, "Approve", Room="Kitchen")
        await expect(listed).to_contain_text("Hall Pi Online")
        await until(lambda: device.connected)
        tasks.start(device.run())
        await device.say("turn on the lights")
        await until(lambda: page.hub.house.state_of("Ceiling").on)

        await button(page, "Revoke Hall Pi").click()
        await submit(page, "Revoke")
        await until(lambda: not device.connected)
        await page.get_by_text("Recently removed").click()
        await button(page, "Bring back The satellite Hall Pi").click()
        await until(lambda: device.connected)
    device.switch_off()


if __name__ == "__main__":
    assert not any(adapter.ips for adapter in ifaddr.get_adapters()), "this is a real network"
    asyncio.run(scenario(Path(sys.argv[1])))
