"""axe-core, over every view that views.js lists."""

from contextlib import asynccontextmanager

from axe_playwright_python.base import AXE_SCRIPT
from playwright.async_api import expect

from benchmarks.lived_in_house import COMMANDS
from roomtone_hub.actions.pin import store_pin
from tests.kit.browser import button, signed_in_page
from tests.kit.every_kind import add_feeder, every_kind
from tests.kit.supervised import supervised

PHONE, LAPTOP = {"width": 320, "height": 640}, {"width": 1280, "height": 800}
VIEWS = "import('/static/views.js').then(({ VIEWS }) => VIEWS.map((one) => one.name))"
FAULTS = """async () => {
    const options = { resultTypes: ["violations"], rules: { "target-size": { enabled: true } } };
    const { violations } = await axe.run(options);
    const faults = violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`));
    const { scrollWidth, clientWidth } = document.documentElement;
    return scrollWidth > clientWidth ? [...faults, "It scrolls sideways"] : faults;
}"""
# A view is whole once the hub has answered all that it asked.
COUNT_REQUESTS = """() => {
    const plain = fetch;
    window.asking = 0;
    window.fetch = async (...given) => {
        asking += 1;
        try {
            const answer = await plain(...given);
            await answer.clone().arrayBuffer();
            return answer;
        } finally {
            asking -= 1;
        }
    };
}"""


@asynccontextmanager
async def served(folder):
    """As `roomtone serve` has it, or Settings would have nothing to show."""
    async with supervised(folder, every_kind()) as supervisor:
        yield supervisor.hub


async def test_every_view_is_accessible_light_and_dark_and_fits_a_small_phone(tmp_path):
    store_pin(tmp_path / "data", "4821")
    async with signed_in_page(served(tmp_path), viewport=PHONE) as page:
        hub, faults = page.hub, {}
        add_feeder(hub.house)
        hub.readings.report("kitchen", "probe", "temperature", 20)
        for words in COMMANDS:
            await hub.responder.ask(words, "kitchen")
        await page.evaluate(AXE_SCRIPT)
        await page.evaluate(COUNT_REQUESTS)

        async def check(what):
            for scheme, size in (("dark", LAPTOP), ("light", PHONE)):
                await page.emulate_media(color_scheme=scheme)
                await page.set_viewport_size(size)
                await page.wait_for_function("() => asking === 0")
                if found := await page.evaluate(FAULTS):
                    faults[what, scheme] = found

        async def go_to(view):
            before = await page.wait_for_selector(".view")
            await page.evaluate("view => { location.hash = `#/${view}`; }", view)
            await before.wait_for_element_state("hidden")
            await expect(page.get_by_role("heading", level=1)).to_be_visible()

        for view in ["rooms/kitchen", "settings/2", *await page.evaluate(VIEWS)]:
            await go_to(view)
            await check(view)

        await go_to("rooms/porch")
        await button(page, "Unlock: Spare Lock").click()
        await go_to("schedule")
        await button(page, "Cancel the pasta timer").click()
        await page.get_by_text("Recently removed").click()
        await expect(button(page, "Yes")).to_be_visible()
        await check("an approval, and what was removed")
        await button(page, "Add an alarm").click()
        await check("a form")
        assert not faults
        await page.evaluate(
            "document.querySelector('dialog').append(document.createElement('button'))"
        )
        assert "button-name: <button></button>" in await page.evaluate(FAULTS)  # axe is awake
