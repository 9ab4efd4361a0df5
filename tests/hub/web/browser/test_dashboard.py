import re
from contextlib import aclosing

import pytest
from playwright.async_api import Error, expect

from benchmarks.chromium import chromium
from benchmarks.lived_in_house import write_album
from benchmarks.scratch_house import free_port
from benchmarks.scripted_llm import ScriptedLlm
from roomtone_hub.satellites.search import FoundSatellite
from roomtone_hub.store.traces import Trace
from roomtone_hub.support.health import Status
from roomtone_hub.support.tasks import Tasks
from roomtone_hub.web.dashboard import discovery
from roomtone_protocols.wire.invitation import Invitation
from roomtone_satellite.core.satellite import Satellite
from roomtone_satellite.linux.identity import Identity
from roomtone_satellite.linux.mixing import mix
from tests.kit.browser import (
    button,
    card,
    new_page,
    sign_in,
    signed_in_page,
    submit,
    toy_hub,
    visit,
)
from tests.kit.quiet_hub import EMPTY_HOUSE, LIGHTS
from tests.kit.rooms import OwnRoom, StockRoom, until

MARKUP = "<img src=x onerror=alert(1)>'\"&amp;"
PHONE = {"width": 360, "height": 740}


async def tab_to(page, target):
    for _ in range(40):
        await page.keyboard.press("Tab")
        if await target.evaluate("element => element === document.activeElement"):
            return
    raise AssertionError(f"Tab never reaches {target}")


async def test_a_reading_changes_and_is_plotted(page):
    for degrees in (19, 23.46):
        page.hub.readings.report("study", "probe", "temperature", degrees)
        await expect(card(page, "Study")).to_contain_text(f"{degrees:.1f}°C")
    await page.get_by_role("link", name="Study").click()
    for period in ("Week", "Year"):
        await button(page, period).click()
        await expect(card(page, "History")).to_contain_text("19 to 23.5 °C")


async def test_timers_and_alarms_are_set_changed_and_cancelled(page):
    keeper = page.hub.timers
    await page.hub.responder.ask("set a pasta timer for ten minutes", "kitchen")
    await visit(page, "Schedule")
    await button(page, "Pause the pasta timer").click()
    await expect(card(page, "Timers")).to_contain_text("Paused")
    await button(page, "Cancel the pasta timer").click()
    await expect(card(page, "Timers")).to_contain_text("No timers")
    assert not keeper.timers

    await button(page, "Add a timer").click()
    await submit(page, "Start", Hours="1", Minutes="2")
    await until(lambda: [timer.total_seconds for timer in keeper.timers] == [3720])

    await button(page, "Add an alarm").click()
    await submit(page, "Save", Time="06:45", Date="2020-01-01")
    await expect(page.get_by_role("dialog")).to_contain_text("That time has gone by")
    await page.get_by_label("Sat").check()
    await submit(page, "Save", Date="")
    await expect(card(page, "Alarms")).to_contain_text(re.compile("6:45.*Every Saturday"))
    await card(page, "Alarms").get_by_role("button", name="Edit").click()
    await submit(page, "Save", Time="08:15")
    await expect(card(page, "Alarms")).to_contain_text(re.compile("8:15.*Every Saturday"))


async def test_a_newcomer_pairs_renames_and_revokes(tmp_path):
    async with signed_in_page(toy_hub(tmp_path, EMPTY_HOUSE)) as page, aclosing(Tasks()) as tasks:
        await page.get_by_role("link", name="Pair a satellite").click()
        await submit(page, "Get a pairing string", Room="Attic")
        command = await page.get_by_label("Run this command").input_value()
        attic = OwnRoom(Identity.from_invitation(Invitation.parse(command.split("'")[1])))
        attic.core.set_signal(-75)
        tasks.start(attic.run())
        await expect(page.get_by_role("dialog")).to_contain_text("Paired attic is in the house")
        await button(page, "Done").click()
        listed = card(page, "In the house")
        await expect(listed).to_contain_text(re.compile("attic Online Weak Wi-Fi.*75"))

        await button(page, "Rename or move attic").click()
        await submit(page, "Save", Name="Top/Pi?", Room="loft")
        await expect(listed).to_contain_text(re.compile(r"Top/Pi\? Online.*Loft"))
        await button(page, "Revoke Top/Pi?").click()
        await submit(page, "Revoke")
        await expect(listed).to_contain_text("None yet")
        await until(lambda: not attic.core.connected)
        assert not await page.hub.pairing.list()


async def test_a_newcomer_with_no_microphone_types_a_timer_and_it_rings_in_the_tab(tmp_path):
    async with signed_in_page(toy_hub(tmp_path, EMPTY_HOUSE)) as page:
        await visit(page, "Chat")
        await page.get_by_label("Message").fill("set a timer for one second")
        await page.keyboard.press("Enter")
        await expect(page.locator(".caption")).to_contain_text("timer is")


async def test_a_timer_rings_in_the_tab_if_the_house_has_rooms_but_no_satellite(page):
    await visit(page, "Schedule")
    await button(page, "Add a timer").click()
    await submit(page, "Start", Minutes="0", Seconds="1")
    await expect(page.locator(".caption")).to_contain_text("timer is")


async def test_a_chat_opens_at_its_end_each_time(page):
    await visit(page, "Chat")
    await page.get_by_label("Message").fill("what time is it" + "\n" * 80 + "now")
    await button(page, "Send").click()
    answer = page.locator(".message.assistant[aria-busy=false]")
    await expect(answer).to_be_in_viewport()
    await visit(page, "Rooms")
    await visit(page, "Chat")
    await expect(answer).to_be_in_viewport()


async def test_markup_in_any_name_is_shown_as_text(page, monkeypatch):
    hub, device = page.hub, StockRoom()
    await device.switch_on()

    async def search(*_, **__):
        return [FoundSatellite(MARKUP, f"tcp://127.0.0.1:{device.port}")]

    monkeypatch.setattr(discovery, "search", search)
    monkeypatch.setitem(vars(hub.config), "discovery", True)  # the search is the one above
    hub.health.append(lambda: Status(MARKUP, False, MARKUP))
    hub.readings.report("constructor", "probe", "temperature", 20)
    hub.traces.add_soon(Trace(hub.now(), "study", "typed", MARKUP, reply=MARKUP))
    await hub.lists.write(MARKUP, (MARKUP, "__proto__"))
    await hub.memory.remember(f"the gate says {MARKUP}", None)

    await page.set_viewport_size(PHONE)
    await visit(page, "Satellites")
    await button(page, "Search").click()
    await button(page, f"Approve {MARKUP}").click()
    await submit(page, "Approve", Room=MARKUP)
    await expect(card(page, "In the house")).to_contain_text(f"{MARKUP} Online")
    await visit(page, "Schedule")
    await button(page, "Add a reminder").click()
    await submit(page, "Save", Remind=MARKUP, Time="09:00")
    await visit(page, "Chat")
    await page.get_by_label("Message").fill(MARKUP)
    await button(page, "Send").click()

    for view in ("Rooms", "Turns", "Schedule", "Lists", "Memories", "Chat", "Satellites"):
        await visit(page, view)
        await expect(
            page.locator("main").get_by_text(MARKUP).locator("visible=true").first
        ).to_be_visible()
        assert not await page.locator("main img").count()
        assert await page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    await visit(page, "Rooms")
    await expect(page.get_by_role("link", name=f"Not working: {MARKUP}")).to_be_visible()
    with pytest.raises(Error, match="TrustedHTML"):  # so no later view can parse a name either
        await page.evaluate("document.body.innerHTML = '<b>'")
    device.switch_off()


async def test_the_keyboard_alone_works_a_guarded_light_and_opens_a_turn(tmp_path):
    guarded = 'device = [{ name = "Lamp", confirm = true }]'
    async with signed_in_page(toy_hub(tmp_path, EMPTY_HOUSE + LIGHTS + guarded)) as page:
        keys, ceiling = page.keyboard, page.get_by_role("switch", name="Ceiling")
        await tab_to(page, ceiling)
        await keys.press("Space")
        await expect(ceiling).to_be_checked()
        for key in ("Tab", "ArrowLeft", "ArrowLeft", "ArrowLeft"):
            await keys.press(key)
        await expect(card(page, "Kitchen")).to_contain_text("97%")

        await tab_to(page, page.get_by_role("switch", name="Lamp"))
        await keys.press("Enter")
        await tab_to(page, button(page, "Yes"))
        assert not page.hub.house.state_of("Lamp").on
        await keys.press("Enter")
        await expect(page.get_by_role("switch", name="Lamp")).to_be_checked()

        await page.hub.responder.ask("what time is it", "study")
        await tab_to(page, page.get_by_role("link", name="Turns"))
        await keys.press("Enter")
        await expect(page.get_by_role("heading", name="Turns")).to_be_focused()
        await keys.press("Tab")
        await keys.type("time")
        await expect(page.locator("summary")).to_have_count(1)
        await tab_to(page, page.locator("summary"))
        await keys.press("Enter")
        await expect(page.get_by_role("table")).to_contain_text(re.compile(r"Understanding\d"))
        await page.hub.responder.ask("what time is it", "kitchen")
        await expect(page.locator("summary")).to_have_count(2)
        await expect(page.locator("details[open] summary")).to_be_focused()


async def test_typing_survives_updates_and_a_restart_of_the_hub(tmp_path):
    config = EMPTY_HOUSE.replace("http = { port = 0", f"http = {{ port = {free_port()}")
    async with chromium() as browser:
        page = await new_page(browser)
        box, away = page.get_by_label("Add to shopping"), page.get_by_text("The hub is away")
        async with toy_hub(tmp_path, config) as hub:
            await hub.lists.write("shopping", ("milk",))
            await sign_in(page, hub.sign_in_link())
            await visit(page, "Lists")
            await box.press_sequentially("brown br")
            await hub.lists.write("packing", ("socks",))  # it sorts before the one being typed in
            await expect(card(page, "Packing")).to_be_visible()
        await expect(away).to_be_visible()
        async with toy_hub(tmp_path, config) as hub:
            await expect(away).to_be_hidden()
            await page.keyboard.type("ead\n")
            await expect(card(page, "Shopping")).to_contain_text("brown bread")
            await button(page, "Tick off milk").click()
            await until(lambda: hub.lists.lists["shopping"] == ("brown bread",))
        assert not page.problems


async def test_music_is_shown_skipped_and_paused(tmp_path):
    write_album(tmp_path / "music")
    running = toy_hub(tmp_path, EMPTY_HOUSE + 'music = { folder = "music" }')
    async with signed_in_page(running) as page, aclosing(Tasks()) as tasks:
        hub, shown = page.hub, card(page, "Den")
        den = OwnRoom(Identity.from_invitation(await hub.pairing.invite("den")))
        den.core = Satellite("hey jarvis", 1, 16_000, mix)
        tasks.start(den.run())
        await until(lambda: hub.music.can_play("den"))
        await hub.responder.ask("play the album slow mornings", "den")
        await expect(shown).to_contain_text("First Light")
        await button(shown, "Next track").click()
        await expect(shown).to_contain_text("Second Cup")
        await button(shown, "Pause").click()
        await expect(button(shown, "Resume")).to_be_focused()
        assert hub.music.playing()[0].paused

        await hub.responder.ask("play the album slow mornings", "den")
        await shown.get_by_role("link", name="Next: Second Cup").click()
        queue = card(page, "Queue")
        for removal in ("Remove Second Cup", "Clear"):
            await button(queue, removal).click()
            await expect(queue).to_contain_text("Nothing follows")
            await button(page, "Undo").click()
            await expect(queue).to_contain_text("Second Cup")
        await queue.get_by_label("Add music").press_sequentially("first light\n")
        await expect(queue.get_by_role("listitem")).to_have_count(2)
        await queue.get_by_label("Position").fill("120")
        await expect(queue).to_contain_text(re.compile(r"2:\d\d / 3:00"))
        await button(queue, "Play Second Cup").click()
        await expect(card(page, "Now")).to_contain_text("Second Cup")


async def test_a_chat_takes_a_picture_and_is_there_after_a_reload(tmp_path):
    async with ScriptedLlm(talk="A <b>dashboard</b>.") as llm:
        model = f'url = "{llm.url}"\nname = "any"\nroles = ["talker", "vision"]\nkeep_warm = false'
        running = toy_hub(tmp_path, f"{EMPTY_HOUSE}[[assistant.model]]\n{model}")
        async with signed_in_page(running) as page:
            await visit(page, "Chat")
            picture = {"name": "a.png", "mimeType": "image/png", "buffer": await page.screenshot()}
            await page.locator("[type=file]").set_input_files(picture)
            await expect(button(page, "Remove the picture")).to_be_visible()
            await page.get_by_label("Message").press_sequentially("what is in this picture\n")
            await expect(page.get_by_role("log")).to_contain_text("dashboard")
            assert "data:image/jpeg;base64," in str(llm.requests)
            await page.reload()
            await expect(page.get_by_role("log")).to_contain_text("what is in this picture")


async def test_a_forgotten_fact_leaves_every_open_page(page, monkeypatch):
    monkeypatch.setattr("roomtone_hub.web.forgetting.UNDO_WITHIN_S", 0)
    others = {view: await page.context.new_page() for view in ("Chat", "Turns", "Memories")}
    for view, other in others.items():
        await other.goto(page.url)
        await visit(other, view)
    for words in ("what time is it", "remember that the drill is in the shed"):
        await others["Chat"].get_by_label("Message").press_sequentially(f"{words}\n")
        await expect(button(others["Chat"], "Send")).to_be_visible()
    for other in others.values():
        await expect(other.locator("main")).to_contain_text("in the shed")
    await visit(page, "Memories")
    await button(page, "Remember").click()
    await submit(page, "Remember", Memory="the drill is in the garage")
    await expect(page.locator("#notice")).to_contain_text("replaces “the drill is in the shed”")
    await expect(button(others["Memories"], "Bring back")).to_be_visible()
    await button(page, "Forget: the drill is in the garage").click()
    await expect(page.get_by_role("dialog")).to_contain_text("1 turn, 1 earlier wording")
    await submit(page, "Forget")
    for other in others.values():
        await expect(other.locator("main")).not_to_contain_text("drill")
    await expect(others["Chat"].get_by_role("log")).to_contain_text("what time is it")


async def test_a_chat_that_asks_to_forget_keeps_only_the_answer(page):
    await visit(page, "Chat")
    for words, reply in [
        ("remember that the drill is in the shed", "remember that."),
        ("forget what I said about the drill", "Forgotten."),
    ]:
        await page.get_by_label("Message").press_sequentially(f"{words}\n")
        await expect(page.get_by_role("log")).to_contain_text(reply)
    await expect(page.get_by_role("log")).not_to_contain_text("drill")


async def test_a_memory_is_found_edited_and_forgotten(page, monkeypatch):
    monkeypatch.setattr("roomtone_hub.web.forgetting.UNDO_WITHIN_S", 0)
    versions = dict(page.hub.memory.versions)
    for fact in ("the spare key is in the blue pot", "the bins go out on Tuesday"):
        await page.hub.memory.remember(fact, None)
    await visit(page, "Memories")
    await page.get_by_label("Search memories").fill("spare key")
    await expect(page.locator("main").get_by_role("listitem")).to_have_count(1)
    await page.get_by_role("button", name="Edit").click()
    await submit(page, "Save", Memory="the spare key is in the shed")
    await button(page, "Forget: the spare key is in the shed").click()
    await submit(page, "Forget")
    await expect(page.get_by_text("Nothing like that")).to_be_visible()
    await until(lambda: page.hub.memory.versions["forgettings"] > versions["forgettings"])
    assert [one.text for one in await page.hub.memory.facts(None)] == ["the bins go out on Tuesday"]
