"""What the page shows around the Talk button: problems, prompts and rings."""

from playwright.async_api import expect

from tests.hub.web.browser.sound import ALLOWED, open_tab
from tests.kit.browser import button, toy_hub, visit
from tests.kit.quiet_hub import EMPTY_HOUSE
from tests.kit.rooms import until

PHONE = {"width": 320, "height": 640}
# Chromium without a window shows no prompt, so this one waits until the test answers it.
PROMPT = """() => {
  const devices = navigator.mediaDevices, ask = devices.getUserMedia.bind(devices);
  devices.getUserMedia = (wanted) => new Promise((resolve, reject) => {
    window.allow = () => resolve(ask(wanted));
    window.deny = () => reject(new DOMException("Permission denied", "NotAllowedError"));
  });
}"""


async def test_the_page_says_what_is_going_on(tmp_path):
    async with open_tab(toy_hub(tmp_path, EMPTY_HOUSE), ALLOWED) as tab:
        await tab.page.evaluate(PROMPT)
        await a_ring_is_seen_in_every_tab_and_one_press_stops_it_in_all(tab)
        await an_unanswered_prompt_and_a_refusal_each_say_what_to_do(tab)
        await complaints_about_the_hub_go_when_it_is_back(tab.page)


async def an_unanswered_prompt_and_a_refusal_each_say_what_to_do(tab):
    page = tab.page
    talk, caption = page.locator("#talk"), page.locator(".caption")
    await page.set_viewport_size(PHONE)
    await talk.click()
    await expect(caption).to_contain_text("Choose Allow")
    shown, heading = await caption.bounding_box(), await page.locator("h1").bounding_box()
    assert shown["y"] + shown["height"] <= heading["y"]
    await page.evaluate("deny()")
    await expect(caption).to_contain_text("Allow it in this site's settings")
    await button(caption, "Dismiss").click()
    assert await tab.hub.switchboard.announce("browser", "dinner")
    await expect(caption).to_have_text("dinner")

    await talk.click()
    await expect(talk).to_have_text("Cancel")
    await page.evaluate("allow()")
    await tab.reaches("listening")
    await talk.click()
    await tab.until("!microphoneOn()")

    await tab.do("setHandsFree(true)")
    await expect(caption).to_contain_text("Choose Allow")
    await page.evaluate("allow()")
    await expect(talk).to_have_text("Say “Hey Jarvis”")
    await expect(button(page, "Microphone settings")).to_be_in_viewport(ratio=1)


async def a_ring_is_seen_in_every_tab_and_one_press_stops_it_in_all(tab):
    page, hub, other = tab.page, tab.hub, await tab.page.context.new_page()
    await other.goto(page.url)
    await visit(other, "Lists")
    await hub.responder.ask("set an egg timer for one second", "browser")
    for one in (page, other):
        await expect(one.locator(".ring")).to_contain_text("egg timer")
        await expect(one.locator(".ring")).to_contain_text("silent, as no speaker")
    await button(other, "New list").click()
    await button(other.get_by_role("dialog"), "Stop").click()
    await button(other, "Cancel").click()
    await expect(page.locator(".ring")).to_be_hidden()
    await until(lambda: not hub.timers.timers)

    await hub.responder.ask("set a tea timer for one second", "browser")
    await button(other, "Turn on sound").click()
    await expect(other.locator(".caption")).to_contain_text("tea timer")
    await button(page, "Stop").click()
    await expect(other.locator("#talk")).to_have_text("Talk")

    await tab.join()
    await until(lambda: len(hub.switchboard.links()) == 2)
    await hub.responder.ask("set a rice timer for one second", "browser")
    for one in (other, page):
        await expect(one.locator("#talk")).to_have_text("Stop ringing")
    await page.locator("#talk").click()
    for one in (page, other):
        await expect(one.locator(".ring")).to_be_hidden()
        await expect(one.locator("#talk")).to_have_text("Talk")
    assert not await tab.get("tab.problem")
    assert await tab.get("states.filter((one) => one === 'speaking').length") == 1
    assert await page.evaluate("typeof allow") == "undefined"  # nothing asked for the microphone
    await other.close()


async def complaints_about_the_hub_go_when_it_is_back(page):
    sockets = []

    def keep(socket):
        sockets.append(socket)
        socket.connect_to_server()

    await page.route_web_socket("**/api/house/live*", keep)
    await page.evaluate("sessionStorage.clear()")
    await page.reload()
    await expect(page.locator("h1")).to_be_visible()
    await page.route("**/static/views/voices.js*", lambda route: route.abort())
    await page.evaluate("() => { AudioWorklet.prototype.addModule = () => Promise.reject() }")
    await page.evaluate("location.hash = '#/voices'")
    await page.locator("#talk").click()
    await expect(page.locator("main")).to_contain_text("could not be fetched")
    await expect(page.locator(".caption")).to_contain_text("not answering")
    await page.unroute_all()
    await sockets[0].close()
    await expect(page.locator("h1")).to_have_text("Voices")
    await expect(page.locator(".caption")).to_be_hidden()
