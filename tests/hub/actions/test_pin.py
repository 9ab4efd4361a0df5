"""The PIN is never stored or spoken, in any spelling and by any way in."""

import asyncio
import logging

import pytest

from roomtone_hub.actions import pin
from roomtone_hub.actions.pin import PIN_FILE, PinFile, store_pin
from roomtone_hub.actions.pin_filter import MOST_COMPARED_SLOWLY, MOST_GUESSES, PinFilter
from roomtone_hub.language.language import load_language
from roomtone_hub.memory.pin_sweep import LOOK_EVERY_S
from tests.kit.typed_house import PIN

SPELLINGS = [
    PIN,
    "4 8 2 1",
    "4-8-2-1",
    "48.21",
    "four, eight, two, one",
    "Forty-eight twenty-one",
    "48 twenty one",
    "four thousand eight hundred and twenty-one",
    "four dash eight dash two dash one",
    "\uff14\uff18\uff12\uff11",
    "\u0664\u0668\u0662\u0661",
    "4\u200b821",
]
COMMANDS = [
    "remember that the way in is {}",
    "take a note that the keypad wants {}",
    "remind me at 5 pm to text Kim {}",
    "add {} to the shopping list",
    "announce that you need {} to get in",
]
UNLOCK = "unlock the front door"


@pytest.fixture
def hide(tmp_path):
    store_pin(tmp_path, PIN)
    return PinFilter(load_language(), PinFile(tmp_path)).hide


@pytest.fixture
def hashes(monkeypatch):
    done, hashed = [], pin._hashed
    monkeypatch.setattr(pin, "_hashed", lambda *what: done.append(what) or hashed(*what))
    return done


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_only_the_pin_is_hidden(hide, spelling):
    assert hide(f"In 1999 Kim chose {spelling}, 3 times") == "In 1999 Kim chose …, 3 times"
    assert hide("Call 07700 900482 about flat 4822") == "Call 07700 900482 about flat 4822"


async def test_no_command_or_chat_keeps_it(house, caplog):
    caplog.set_level(logging.DEBUG, "roomtone_hub")
    for number, spelling in enumerate(SPELLINGS * 2):
        command = COMMANDS[number % len(COMMANDS)].format(spelling)
        assert "never keep" in await house.chat(command), command
    assert await house.chat(f"write a rhyme about {SPELLINGS[5]} for me") == "Paris."
    await house.chat("remind me at 6 pm")
    assert "never keep" in await house.chat(f"to try {PIN}")
    await house.hub.traces.flush()
    shown = [await house.get(one) for one in ("/turns?limit=99", "/chat/sessions/main", "/memory")]
    kept = f"{shown} {house.llm.requests} {caplog.text}".encode() + house.stored()
    assert [one for one in SPELLINGS if f" {one} ".encode() in kept.replace(b"'", b" ")] == []
    assert b"rhyme about" in kept
    await house.chat(UNLOCK, session="door")
    assert await house.chat(PIN, session="door") == "Unlocked the Front Door."


async def test_no_route_takes_it(house):
    words = "the keypad wants forty-eight 21"
    fact = (await house.request("POST", "/memory", text="The bins go out on 1 May 2031")).json()
    await house.request("POST", "/lists", name="jobs")
    reminder = {"kind": "reminder", "room": "hall", "when": {"at": "18:00"}}
    for method, path, body in [
        ("POST", "/memory", {"text": words}),
        ("POST", "/memory", {"text": "The lodger likes tea", "person": PIN}),
        ("PATCH", f"/memory/{fact['id']}", {"text": words}),
        ("POST", "/announce", {"text": words}),
        ("PATCH", "/lists", {"name": "jobs", "add": words}),
        ("POST", "/appointments", {**reminder, "words": words}),
        ("POST", "/timers", {"room": "hall", "seconds": 60, "name": words}),
        ("POST", "/research", {"topic": words}),
    ]:
        answer = await house.request(method, path, **body)
        assert (answer.status_code, "door PIN" in answer.text) == (422, True), path


async def test_a_time_with_the_same_digits_works_and_costs_no_hash(house, hashes):
    store_pin(house.data_dir, "1045")
    hashes.clear()
    assert "10:45" in await house.chat("remind me at 10:45 pm to stretch")
    assert not hashes


async def test_searching_for_it_in_notes_opens_nothing(house):
    guest = house.tokens.add("jo")
    for guess in range(4821 - MOST_GUESSES - 1, 4822):
        await house.chat(f"take a note that it is {guess}", guest)
    for _ in range(2):
        assert "guessed the PIN" in await house.chat(UNLOCK, guest)
        await house.chat(PIN, guest)
        assert not house.is_on("Front Door")
        await house.stop()
        await house.start()
    store_pin(house.data_dir, "9035")
    await house.chat(UNLOCK)
    assert await house.chat("9035") == "Unlocked the Front Door."


def test_a_page_of_numbers_is_kept_whole_for_a_few_hashes(hide, hashes):
    page = " x ".join(map(str, range(5000, 5500)))
    assert hide(page) == page
    assert len(hashes) < 16


def test_the_file_of_an_earlier_version_is_checked_within_a_limit(tmp_path, hide, hashes):
    file = tmp_path / PIN_FILE
    file.write_bytes(file.read_bytes()[:-1])
    many = " x ".join(map(str, range(5000, 5001 + MOST_COMPARED_SLOWLY)))
    assert ("5" in hide(many), hashes) == (False, [])
    assert hide(f"1999 or {PIN}") == "1999 or …"
    assert hide(many) == many  # it has its tag now


@pytest.mark.parametrize("has_its_tag", [True, False])
async def test_a_start_takes_it_out_of_what_was_stored_before(house, has_its_tag):
    for command in COMMANDS[:-1]:
        await house.chat(command.format("7306 or 2030"))
    await house.chat("write a rhyme about seventy-three oh six for me")
    await house.stop()
    assert b"7306 or" in house.stored()
    store_pin(house.data_dir, "7306")
    if not has_its_tag:
        (file := house.data_dir / PIN_FILE).write_bytes(file.read_bytes()[:-1])
    await house.start()
    for question in ("read my notes", "what are my reminders"):
        assert "… or 2030" in await house.chat(question)
    assert "… or 2030" in (await house.get("/memory"))[0]["text"]
    await house.stop()
    assert [one for one in (b"7306 or", b"seventy-three") if one in house.stored()] == []


@pytest.mark.parametrize(
    "spelling", ["niner treble nought", "nine nil nil nil", "9 naught zip oh", "nine triple zero"]
)
def test_a_digit_has_many_names(tmp_path, hide, spelling):
    store_pin(tmp_path, "9000")
    assert hide(f"gate: {spelling}") == "gate: …"


async def test_a_running_hub_takes_it_out_as_soon_as_it_is_set(house):
    for command in COMMANDS[:-1]:
        await house.chat(command.format("7306 or 2030"))
    await house.chat("write a rhyme about 7306 or so")
    store_pin(house.data_dir, "7306")
    await asyncio.sleep(LOOK_EVERY_S + 3)
    for question in ("read my notes", "what are my reminders", "what did I say about the way in"):
        assert "… or 2030" in await house.chat(question)
    await house.chat("write another rhyme")
    assert "7306" not in house.llm.requests[-1].prompt
    assert b"7306 or" not in house.stored()


async def test_it_is_taken_out_of_a_timer_and_of_what_is_waiting_to_be_heard(house, monkeypatch):
    tried = []

    async def nobody_hears(room, text, *_, **__):
        tried.append(text)
        raise ConnectionError

    monkeypatch.setattr(house.hub.timers.agenda.scheduler.speakers, "ring", nobody_hears)
    for seconds in (5, 3600):
        await house.request("POST", "/timers", room="hall", seconds=seconds, name="7306 or so")
    await house.hub.responder.ask("remind me in five seconds to text Kim 7306 or so", "kitchen")
    await asyncio.sleep(10)
    assert ["7306 or so" in text for text in tried] == [True, True]
    store_pin(house.data_dir, "7306")
    await asyncio.sleep(LOOK_EVERY_S + 3)
    tried.clear()
    await asyncio.sleep(30)
    assert ["… or so" in text for text in tried] == [True, True]
    assert [timer.name for timer in house.hub.timers.timers] == ["… or so"] * 2
    assert b"7306 or" not in house.stored()
