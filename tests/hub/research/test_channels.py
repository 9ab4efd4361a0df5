import httpx
import pytest
from playwright.async_api import expect

from benchmarks.research import research_config
from benchmarks.scripted_llm import HANG, Say, ScriptedLlm
from benchmarks.scripted_web import Script
from roomtone_hub.store.tokens import PersonTokens
from roomtone_hub.web.access import TOKEN_FILE
from tests.hub.channels.telegram.test_telegram import connected
from tests.kit.browser import signed_in_page, toy_hub
from tests.kit.fake_telegram import SAM
from tests.kit.quiet_hub import EMPTY_HOUSE
from tests.kit.rooms import until


async def test_a_token_reaches_its_own_jobs_and_deleting_moves_one_to_the_trash(home):
    await home.start()
    tokens = {name: PersonTokens(home.data_dir).add(name) for name in ("sam", "jo")}
    tokens["owner"] = (home.data_dir / TOKEN_FILE).read_text()

    async def call(who, method, path="", **body):
        async with httpx.AsyncClient(trust_env=False, verify=False, timeout=None) as http:
            url = f"http://127.0.0.1:{home.hub.http_port}/api/research{path}"
            headers = {"Authorization": f"Bearer {tokens[who]}"}
            return await http.request(method, url, headers=headers, json=body or None)

    for wrong in ({"topic": "a" * 301}, {"topic": " "}, {"topic": "owls", "room": "shed"}):
        assert (await call("sam", "POST", **wrong)).status_code == 422
    path = "/" + (await call("sam", "POST", topic="owls")).json()["id"]
    job = await home.ended()
    assert (await call("jo", "GET")).json() == []
    for method, to in (("GET", path), ("POST", f"{path}/cancel"), ("DELETE", path)):
        assert (await call("jo", method, to)).status_code == 404
    report = (await call("owner", "GET", path)).json()["report"]
    assert report.startswith("# Owls\n")

    assert (await call("sam", "DELETE", path)).status_code == 204
    assert not await home.found()
    assert (home.data_dir / "trash/research" / job.id / "report.md").read_text() == report

    home.llm.fill = Say(after_s=HANG)
    path = "/" + (await call("jo", "POST", topic="moss")).json()["id"]
    await until(lambda: home.jobs[0].steps)
    assert (await call("jo", "DELETE", path)).status_code == 204
    await home.start()
    assert not list((home.data_dir / "research").iterdir())


async def test_a_chat_with_no_room_is_told_once_with_its_next_answer(home):
    async def chat(text, who="sam", session="main"):
        async with httpx.AsyncClient(trust_env=False, verify=False, timeout=None) as http:
            url = f"http://127.0.0.1:{home.hub.http_port}/api/chat"
            headers = {"Authorization": f"Bearer {tokens[who]}"}
            sent = await http.post(url, headers=headers, json={"text": text, "session": session})
            return sent.json()["reply"]

    await home.start()
    tokens = {name: PersonTokens(home.data_dir).add(name) for name in ("sam", "jo")}
    await chat("Research owls")
    await home.ended()
    await home.start()
    assert "owls" not in await chat("two plus two", "jo") + await chat("one plus one", session="b")
    assert "owls" not in await chat("remember that")
    assert "that, Sam.\nThe report on owls is ready." in await chat("I like tea")
    assert "owls" not in await chat("two plus two")

    await chat("Research moss")
    await home.ended()
    assert (await chat("How is the research going?")).count("is ready") == 1


async def test_telegram_is_told_in_the_chat_that_asked(home):
    async with connected(home.data_dir) as telegram:
        await home.start()
        telegram.write("Research owls", SAM)
        await until(lambda: len(telegram.sent(SAM)) == 2, 120)
        await home.stop_hub()
    promise, news = telegram.texts(SAM)
    assert promise == "I'll research owls, and tell you when it's done."
    assert news.startswith("The report on owls is ready.")


@pytest.mark.real_time
@pytest.mark.needs("chromium")
async def test_the_dashboard_shows_a_report_as_text_with_links_to_its_sources(web, tmp_path):
    text = "Owls hoot [1]. `<img src=x onerror=alert(1)>` [Go](http://bad.test)\n\n- Wise [2]"
    async with ScriptedLlm(text, Script(web.url).fill) as llm:
        config = f"{EMPTY_HOUSE}{research_config(llm, web)}\nquestions = 1"
        async with signed_in_page(toy_hub(tmp_path, config)) as page:
            await page.get_by_role("link", name="Research").click()
            await page.get_by_role("button", name="New research").click()
            await page.get_by_label("Topic").fill("owls")
            await page.get_by_role("button", name="Start").click()
            await page.get_by_role("link", name="Owls").click()
            report = page.get_by_role("article")
            await expect(report).to_contain_text("Owls hoot [1]. <img src=x onerror=alert(1)> Go")
            await expect(report.get_by_role("listitem").first).to_have_text("Wise [2]")
            links = await page.locator("main a").evaluate_all("all => all.map((a) => a.href)")
            assert set(links) == set(web.served)

            await page.get_by_role("button", name="Delete: owls").click()
            await expect(page.get_by_role("button", name="Undo")).to_be_visible()
            await expect(page.get_by_text("No research yet")).to_be_visible()
