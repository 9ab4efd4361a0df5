"""Turns, Chat, Memories, Research and Voices, on a narrow phone. A test's steps share its hub."""

import json
import re
from contextlib import asynccontextmanager
from dataclasses import replace
from unittest.mock import patch

from playwright.async_api import expect

from benchmarks.scripted_llm import HANG, Say, ScriptedLlm, event
from benchmarks.scripted_web import Script, ScriptedWeb
from roomtone_hub.app.startup import running_hub
from roomtone_hub.config import load_config
from roomtone_hub.memory.facts import EVERYONE
from roomtone_hub.research import budget
from roomtone_hub.store.traces import Trace, TurnOutcome
from roomtone_hub.web import forgetting
from roomtone_models.audio import from_float
from tests.hub.llm.test_dialects import CUT, DONE
from tests.hub.turn.test_talker import Loudness
from tests.hub.web.browser.sound import ALLOWED
from tests.kit import tones
from tests.kit.browser import button, double_tap, signed_in_page, submit, toy_hub, visit
from tests.kit.quiet_hub import EMPTY_HOUSE, LIGHTS, write_config
from tests.kit.rooms import until

PHONE = {"width": 320, "height": 640}
MARKDOWN = """## Tea

1. Boil **fresh** water.
2. Read [this](https://tea.test/a), not [that](javascript:alert(1)).

![a leaf](https://tea.test/leaf.png) <img src=x onerror=alert(1)>

| Kind | Grams |
|---|---|
| Green | 2 |

```
steep(minutes=3, and_a_line_that_is_much_too_long_for_a_phone=True)
```"""
# Twenty seconds of a recording arrive at once.
FAST_MICROPHONE = """(samples) => {
  const Node = AudioWorkletNode;
  window.AudioWorkletNode = function (...given) {
    const node = new Node(...given);
    window.read = () => {
      const hear = node.port.onmessage;
      node.port.onmessage = null;
      for (let at = 0; at < 625; at++) hear({ data: Int16Array.from(samples) });
    };
    return node;
  };
}"""


@asynccontextmanager
async def page_with_an_llm(folder):
    async with ScriptedLlm() as llm, ScriptedWeb() as web:
        config = f"""{EMPTY_HOUSE}
            search.url = "{web.url}"
            research = {{ allow = ["127.0.0.1"], questions = 1 }}
            memory.learn = false
            [[assistant.model]]
            url = "{llm.url}"
            name = "any"
            roles = ["talker", "vision", "researcher"]
            keep_warm = false
            timeout_seconds = 60
        """
        async with signed_in_page(toy_hub(folder, config), viewport=PHONE) as page:
            page.llm, page.web, page.other = llm, web, await page.context.new_page()
            await page.other.goto(page.url)
            yield page


async def fits(page):
    assert await page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]


async def say(page, words, answer):
    await page.get_by_label("Message").fill(words)
    await button(page, "Send").click()
    await expect(page.locator(".message.assistant").last).to_contain_text(answer)
    await expect(button(page, "Send")).to_be_visible()


async def test_chat_and_research_with_a_language_model(tmp_path, monkeypatch):
    async with page_with_an_llm(tmp_path) as page:
        for one in (page, page.other):
            await visit(one, "Chat")
        await markdown_is_drawn_and_can_fetch_or_run_nothing(page)
        await a_reload_loses_nothing(page)
        await what_is_cut_says_so(page)
        await each_failure_is_told_apart_and_can_be_tried_again(page)
        await a_double_click_on_send_is_no_stop(page)
        await say(page, "start a new conversation", re.compile(r"\w"))
        for one in (page, page.other):
            await expect(one.locator(".message.user")).to_have_text(
                ["You: start a new conversation"]
            )
        await a_failing_job_says_why_and_is_tried_again(page, monkeypatch)


async def markdown_is_drawn_and_can_fetch_or_run_nothing(page):
    page.llm.talk = MARKDOWN
    await say(page, "explain tea", "steep(")
    for log in (one.get_by_role("log") for one in (page, page.other)):
        await expect(log.locator("ol strong")).to_have_text("fresh")
        await expect(log.get_by_role("cell", name="Green")).to_be_visible()
        links = await log.locator("a").evaluate_all("all => all.map((one) => one.href)")
        assert links == ["https://tea.test/a", "https://tea.test/leaf.png"]
        assert not await log.locator("img").count()
    await fits(page)


async def a_reload_loses_nothing(page):
    await say(page, "remember that the drill is in the shed", "remember that")
    page.llm.talk = "A screen."
    picture = {"name": "a.png", "mimeType": "image/png", "buffer": await page.screenshot()}
    await page.locator("[type=file]").set_input_files(picture)
    await expect(button(page, "Remove the picture")).to_be_visible()
    await say(page, "what is this", "A screen.")
    assert "remember that the drill" not in page.llm.talks[-1].prompt
    page.llm.talk = Say(raw=[event(content="tea " * 1200 + "at last."), DONE])
    await say(page, "explain more", "at last.")
    await page.reload()
    log = page.get_by_role("log")
    await expect(log).to_contain_text(re.compile("drill is in the shed.*at last"))
    await expect(log.locator("img")).to_have_js_property("naturalWidth", PHONE["width"])


async def what_is_cut_says_so(page):
    await page.get_by_label("Message").fill("a" * 4100)
    await expect(page.locator(".composer")).to_contain_text("4 characters too long")
    await expect(button(page, "Send")).to_be_disabled()
    page.llm.talk = Say(raw=[event(content="Tea was first"), CUT, DONE])
    await say(page, "explain its history", re.compile(r"first \[…\].*length limit"))


async def each_failure_is_told_apart_and_can_be_tried_again(page):
    page.llm.talk = Say(status=401)
    await say(page, "explain coffee", "refused the key")
    await fits(page)
    for line, shown in [(Say(status=429), "over its quota"), ("Beans.", "Beans.")]:
        page.llm.talk = line
        await button(page, "Try again").click()
        await expect(page.locator(".message").last).to_contain_text(shown)
    assert page.llm.talks[-1].last == "explain coffee"
    page.llm.talk = Say("Never.", after_s=HANG)
    with patch.dict(vars(page.hub.config.assistant.model[0]), timeout_seconds=0.2):
        await say(page, "explain milk", "said nothing for")


async def a_double_click_on_send_is_no_stop(page):
    page.llm.talk, stop = Say("Never.", after_s=HANG), button(page, "Stop the answer")
    await page.get_by_label("Message").fill("explain cocoa")
    sent = []
    await page.expose_function("note", sent.append)
    await page.evaluate("""() => {
      const { send } = WebSocket.prototype;
      WebSocket.prototype.send = function (text) {
        if (this.url.includes("/chat/")) note(text);
        send.call(this, text);
      };
    }""")
    await double_tap(page, button(page, "Send"), expect(stop).to_be_visible)
    await until(lambda: page.llm.talks[-1].last == "explain cocoa")
    await stop.click()
    await expect(page.locator(".message").last).to_contain_text("Stopped.")
    assert [json.loads(one)["type"] for one in sent] == ["say", "cancel"]


async def a_failing_job_says_why_and_is_tried_again(page, monkeypatch):
    main, script = page.locator("main"), Script(page.web.url)
    page.llm.fill = Say(status=401)
    monkeypatch.setattr(budget, "RETRY_AFTER_S", [HANG])
    for one in (page, page.other):
        await visit(one, "Research")
    await button(page, "New research").click()
    await submit(page, "Start", Topic="heat pumps")
    await expect(page.other.locator("main")).to_contain_text(
        re.compile("refused the key.*Retrying")
    )
    await fits(page)
    await button(page, "Cancel: heat pumps").click()
    page.llm.fill = script.fill
    page.llm.talk = "Node.js/Deno is cheap.\n\nSource: [1]\n- It is 9 [2024 prices]"
    await button(page, "Try again: heat pumps").click()
    await expect(main.locator(".chip")).to_have_text(["Done"])

    await button(page, "Delete: heat pumps").click()
    await expect(page.other.locator("main")).to_contain_text("No research yet")
    await button(page, "Undo").click()
    await page.get_by_role("link", name="Heat pumps").click()
    report = page.get_by_role("article")
    await expect(report.get_by_role("listitem").last).to_have_text("It is 9 (2024 prices)")
    await expect(report).to_contain_text("Node.js/Deno is cheap. [1]")
    await expect(report.get_by_role("link").first).to_have_attribute(
        "href", re.compile(page.web.url)
    )
    await fits(page)


async def test_turns_memories_and_voices_with_no_language_model(tmp_path, monkeypatch):
    model = Loudness()
    engines = replace(tones.engines(), load_talker_model=model.load)
    running = running_hub(load_config(write_config(tmp_path, EMPTY_HOUSE + LIGHTS)), engines)
    async with signed_in_page(running, ALLOWED, viewport=PHONE) as page:
        await visit(page, "Chat")
        await say(page, "help", "You can say")
        await say(page, "who painted the Night Watch", "I need a language model")
        await expect(page.get_by_role("log").get_by_role("link")).to_have_text("What can I say?")
        await fits(page)
        await turns_are_found_however_they_are_written_and_tell_what_was_done(page)
        await forgetting_can_be_undone_and_then_erases(page, monkeypatch)
        await a_voice_is_recorded_approved_and_forgotten(page)


async def turns_are_found_however_they_are_written_and_tell_what_was_done(page):
    hub, main = page.hub, page.locator("main")
    failed = Trace(hub.now(), "study", "typed", "What's in 10 seconds?", "grammar")
    failed.steps, failed.outcome = [{"intent": "lights.on"}], TurnOutcome.FAILED
    hub.traces.add_soon(failed)
    await page.route("**/api/turns/search*", lambda route: route.abort())
    await visit(page, "Turns")
    await expect(main).to_contain_text("Turns could not be loaded")
    await expect(main).not_to_contain_text("Nothing has been said")
    await page.unroute_all()
    await button(page, "Try again").click()
    await expect(main.locator("summary")).to_have_count(3)

    await page.get_by_label("Search words").fill("what\u2019s ten seconds")
    await expect(main.locator("summary")).to_have_count(1)
    await visit(page, "Lists")
    await page.go_back()
    await expect(page.get_by_label("Search words")).to_have_value("what\u2019s ten seconds")
    await main.locator("summary").click()
    await expect(main.locator("dl")).to_contain_text("A command that it knowsTriedlights.on")
    await fits(page)


async def forgetting_can_be_undone_and_then_erases(page, monkeypatch):
    memory, main = page.hub.memory, page.locator("main")
    await visit(page, "Memories")
    await button(page, "Remember").click()
    await submit(page, "Remember", Memory="the bins go out on Tuesday", Whose="Household")
    await expect(main).to_contain_text("on Tuesday")
    assert [one.person for one in await memory.facts(EVERYONE)] == [None]
    await fits(page)
    await page.get_by_label("Search memories").fill("zzzqqq")
    await expect(main).to_contain_text("Nothing like that")
    await page.get_by_label("Search memories").fill("")

    for within_s, is_undone in [(HANG, True), (0, False)]:
        monkeypatch.setattr(forgetting, "UNDO_WITHIN_S", within_s)
        before = memory.versions["forgettings"]
        await button(page, "Forget: the bins go out on Tuesday").click()
        await submit(page, "Forget")
        await expect(main).to_contain_text("Nothing is remembered yet")
        if is_undone:
            await button(page, "Undo").click()
    await until(lambda: memory.versions["forgettings"] > before)
    assert not await memory.facts(EVERYONE)
    await button(page, "Undo").click()
    await expect(page.locator("#notice")).to_contain_text("forgotten for good")


async def a_voice_is_recorded_approved_and_forgotten(page):
    voices, main = page.hub.memory.voiceprints, page.locator("main")
    speech = from_float(tones.speak("la " * 30))
    await visit(page, "Voices")
    await page.evaluate(FAST_MICROPHONE, speech[: tones.FRAME].tolist())
    await button(page, "Learn a voice").click()
    await submit(page, "Record", Name="Sam")
    await expect(page.get_by_role("timer")).to_contain_text("Recording")
    await page.evaluate("read()")
    await expect(main).to_contain_text("Recorded here")

    await voices.learn("Joe", speech, "study")
    await expect(main).to_contain_text("Waits for approval")
    await fits(page)
    await button(page, "Approve Joe").click()
    await submit(page, "Approve", Name="Jo")
    await button(page, "Forget the voice of Sam").click()
    await submit(page, "Forget")
    await expect(main.get_by_role("listitem")).to_have_text([re.compile("^Jo.*Study")])
    assert [(one.person, one.is_approved) for one in voices.all] == [("Jo", True)]
