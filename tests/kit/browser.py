"""A hub, and the system's Chromium signed in to it."""

import re
import time
from contextlib import asynccontextmanager

from playwright.async_api import expect

from benchmarks.chromium import chromium
from roomtone_hub.app.startup import running_hub
from roomtone_hub.config import load_config
from tests.kit import tones
from tests.kit.quiet_hub import EMPTY_HOUSE, LIGHTS, write_config

PATIENCE_MS = 60_000  # only a failing test waits this long

expect.set_options(timeout=PATIENCE_MS)


def toy_hub(folder, config=EMPTY_HOUSE + LIGHTS):
    tones.forget_words()
    engines = tones.engines()
    engines.transcriber.mishears[tones.COUGH] = ""
    return running_hub(load_config(write_config(folder, config)), engines)


async def new_page(browser, **options):
    """`page.problems` collects uncaught errors, and whatever the security policy blocked.

    That policy allows only the hub, so a page with no problems asked nothing of the internet.
    """
    options.setdefault("service_workers", "block")
    context = await browser.new_context(reduced_motion="reduce", **options)  # frames cost CPU
    context.set_default_timeout(PATIENCE_MS)
    page = await context.new_page()
    page.problems = []
    page.on("pageerror", lambda error: page.problems.append(str(error)))
    page.on(
        "console",
        lambda said: "Content Security Policy" in said.text and page.problems.append(said.text),
    )
    return page


async def sign_in(page, link):
    await page.goto(link, wait_until="commit")
    await signed_in(page)


async def signed_in(page):
    await page.wait_for_url(re.compile(r"^https?://[^/]+/(#.*)?$"))


@asynccontextmanager
async def signed_in_page(running, *flags, **options):
    """Yield the front page of the hub that `running` yields, which is `page.hub`."""
    async with running as hub, chromium(*flags) as browser:
        page = await new_page(browser, **options)
        page.hub = hub
        await sign_in(page, hub.sign_in_link())
        yield page
        assert not page.problems


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


def card(page, name):
    return page.get_by_role("region", name=name, exact=True)


async def visit(page, view):
    menu = page.get_by_role("navigation")
    await expect(menu.get_by_role("link", name="Rooms")).to_be_visible()
    if not await (link := menu.get_by_role("link", name=view)).count():
        await button(menu, "More").click()
    await link.click()
    await expect(page.get_by_role("heading", level=1)).to_have_text(view)


async def submit(page, action, **fields):
    dialog = page.get_by_role("dialog")
    for label, text in fields.items():
        await dialog.get_by_label(label).first.fill(text)
    await button(dialog, action).click()


async def double_tap(page, target, between, touch=False):
    """`between` waits until the first tap has changed the page.

    The taps carry their own times, so a busy computer does not pull them apart.
    """
    await target.scroll_into_view_if_needed()
    box, devtools = await target.bounding_box(), await page.context.new_cdp_session(page)
    spot, began = {"x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] / 2}, time.time()
    for count in (1, 2):
        when = {"timestamp": began + 0.2 * count}
        if touch:
            for kind, points in (("touchStart", [spot]), ("touchEnd", [])):
                event = {"type": kind, "touchPoints": points}
                await devtools.send("Input.dispatchTouchEvent", event | when)
        else:
            for kind in ("mousePressed", "mouseReleased"):
                event = {"type": kind, "button": "left", "clickCount": count}
                await devtools.send("Input.dispatchMouseEvent", event | spot | when)
        if count == 1:
            await between()
