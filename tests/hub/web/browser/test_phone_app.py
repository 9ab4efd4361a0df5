from playwright.async_api import expect

from benchmarks.chromium import chromium_with_profile
from benchmarks.scratch_house import free_port
from tests.kit.browser import PATIENCE_MS, button, card, signed_in, submit, toy_hub
from tests.kit.quiet_hub import EMPTY_HOUSE, LIGHTS


async def test_the_page_installs_stores_nothing_and_says_when_the_hub_is_away(tmp_path):
    config = EMPTY_HOUSE.replace("http = { port = 0", f"http = {{ port = {free_port()}") + LIGHTS
    async with chromium_with_profile(tmp_path / "profile") as context:
        context.set_default_timeout(PATIENCE_MS)
        page = context.pages[0]
        await page.set_viewport_size({"width": 320, "height": 640})
        async with toy_hub(tmp_path, config) as hub:
            await page.goto(f"http://127.0.0.1:{hub.http_port}/sign-in")
            await page.get_by_label("paste a link").fill(hub.sign_in_link())
            await button(page, "Sign in").click()
            await signed_in(page)
            await expect(card(page, "Kitchen")).to_be_visible()
            await page.evaluate("navigator.serviceWorker.ready.then(() => {})")
            devtools = await context.new_cdp_session(page)
            assert not (await devtools.send("Page.getAppManifest"))["errors"]
            assert not (await devtools.send("Page.getInstallabilityErrors"))["installabilityErrors"]

        await page.reload()
        await expect(page.get_by_role("heading")).to_have_text("The hub is out of reach")
        assert await page.evaluate("caches.keys()") == []

        async with toy_hub(tmp_path, config):
            await button(page, "Try again").click()
            await expect(card(page, "Kitchen")).to_be_visible()
            await button(page, "More").click()
            await button(page, "Sign out").click()
            await submit(page, "Sign out")
            await expect(page.get_by_role("heading", name="Sign in to")).to_be_visible()
