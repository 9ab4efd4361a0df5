"""Signing in, as a person with a browser does it."""

import asyncio
import ssl

import httpx
from playwright.async_api import expect

from benchmarks.chromium import chromium
from roomtone_hub.web.access import ADDRESS_FILE, TOKEN_FILE
from roomtone_hub.web.https import CERTIFICATE_FILE
from tests.hub.web.browser.sound import ALLOWED, watching
from tests.kit.browser import new_page, sign_in, signed_in, toy_hub
from tests.kit.quiet_hub import EMPTY_HOUSE

SESSION = "import('/static/satellite/session.js')"
PRESS = "import('/static/satellite/tab.js').then(({tab}) => tab.press().then(() => tab.problem))"


async def test_a_link_works_once_and_signing_out_ends_it(tmp_path):
    async with toy_hub(tmp_path) as hub, chromium() as browser:
        link, owner, guest = hub.sign_in_link(), await new_page(browser), await new_page(browser)
        front = link.partition("sign-in")[0]
        assert (await guest.goto(front)).status == 401
        await expect(guest.get_by_text("roomtone open", exact=True)).to_be_visible()

        await sign_in(owner, link)
        await guest.goto(link)
        await expect(guest.get_by_role("alert")).to_contain_text("has been used")
        await owner.goto("about:blank")
        await sign_in(owner, link)  # whoever used it is just sent on
        assert await owner.evaluate(
            f"{SESSION}.then(async (s) => (await s.hubFetch('/api/health')).ok)"
        )

        await owner.evaluate(f"void {SESSION}.then((session) => session.signOut())")
        await expect(owner.get_by_role("heading", name="Sign in to Roomtone")).to_be_visible()
        assert not owner.problems + guest.problems


async def test_a_server_on_another_port_gets_the_cookie_and_can_do_nothing_with_it(page):
    heads = []

    async def neighbour(reader, writer):
        heads.extend((await reader.read(9999)).decode().splitlines())
        writer.write(b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nContent-Length: 2\r\n\r\nhi")
        writer.close()

    api = f"{page.url.partition('#')[0]}api"
    async with await asyncio.start_server(neighbour, "127.0.0.1", 0) as server:
        await page.goto(f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/")
        await page.evaluate(
            """(url) => fetch(url, {method: "POST", credentials: "include", mode: "no-cors",
                 body: '{"room": "study", "text": "turn on the lights"}'}).catch(() => {})""",
            f"{api}/ask",
        )
        await page.context.close()
    assert not page.hub.house.state_of("Lamp").on
    cookie = next(line.partition(": ")[2] for line in heads if line.startswith("Cookie: roomtone"))
    async with httpx.AsyncClient(trust_env=False) as client:
        assert (await client.get(f"{api}/turns", headers={"Cookie": cookie})).status_code == 401


async def test_a_phone_is_told_to_use_https_and_can_talk_through_it(tmp_path):
    config = EMPTY_HOUSE.replace("{ port = 0 }", '{ port = 0, names = ["hub.test"] }')
    config += 'https = { host = "127.0.0.1", port = 0 }'
    async with toy_hub(tmp_path, config) as hub, chromium(ALLOWED) as browser:
        page = await new_page(browser)
        page.hub = hub
        assert (await page.goto(f"http://other.test:{hub.http_port}")).status == 403
        await expect(page.get_by_role("alert")).to_contain_text("`names` under [http]")

        await sign_in(page, hub.sign_in_link().replace("127.0.0.1", "hub.test"))
        assert "[https]" in await page.evaluate(PRESS)

        # As a person does, it goes past the warning about the certificate.
        link = await phone_link(hub)
        await page.goto("about:blank")
        await page.evaluate("(link) => { location = link }", link)
        await page.locator("#details-button").click()
        await page.locator("#proceed-link").click()
        await signed_in(page)
        async with watching(page) as tab:
            await tab.ask("set a timer for ten minutes")
            await tab.until_played("ten minutes")


async def phone_link(hub):
    data = hub.config.data_dir
    headers = {"Authorization": f"Bearer {(data / TOKEN_FILE).read_text()}"}
    trusting = ssl.create_default_context(cafile=data / CERTIFICATE_FILE)
    async with httpx.AsyncClient(headers=headers, verify=trusting, trust_env=False) as client:
        made = await client.post(f"{(data / ADDRESS_FILE).read_text()}/api/sign-in-links")
        link = made.json()["phone_link"]
        secure = link.replace("hub.test", "127.0.0.1").partition("sign-in")[0]
        assert (await client.get(f"{secure}api/health")).is_success
    return link
