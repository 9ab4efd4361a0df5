"""A German household: what it says, and the last reply."""

import asyncio

import pytest

from roomtone_hub.actions.pin import store_pin
from roomtone_hub.home.house import House, Light
from tests.kit.device_home import PIN, talking
from tests.kit.schedule_home import Household

DOOR = """
language = "de"
virtual_device = [{ name = "Haustür", room = "flur", kind = "lock", may_open = true }]
"""


@pytest.fixture
def home(tmp_path):
    house = House(["bad"], [Light("Deckenlampe", "küche"), Light("Flurlicht", "flur")])
    return Household(tmp_path, house, language="de").running()


async def last_reply(home, *turns):
    return [await home.say(text, "küche") for text in turns][-1]


async def test_a_door_opens_only_with_the_pin_which_is_never_kept(tmp_path):
    store_pin(tmp_path / "data", PIN)
    async with talking(tmp_path, DOOR) as home:
        asked = await home.say("Schließ die Haustür auf.", "flur")
        assert asked == "Ich soll die Haustür aufschließen. Wie lautet die PIN?"
        assert "nicht die PIN" in await home.say("eins zwei drei vier", "flur")
        assert not home.active()
        await home.say("Die PIN ist vier acht zwo eins.", "flur")
        assert home.active() == {"flur/Haustür"}
        for spelling in (
            "viertausendachthunderteinundzwanzig",
            "achtundvierzig einundzwanzig",
            "vier tausend acht hundert einundzwanzig",
            "4.821",
        ):
            reply = await home.say(f"Notier dir: Tür {spelling}", "flur")
            assert "PIN speichere und wiederhole ich nie" in reply, spelling


async def test_an_alarm_rings_and_is_snoozed(home):
    assert await last_reply(home, "Wecker auf halb vier.", "Nein, Viertel nach drei.") == (
        "Der Wecker klingelt heute um 15:15 Uhr."
    )
    await home.until("2027-03-10 15:15:10")
    assert await last_reply(home, "Noch 5 Minuten.") == "Ich melde mich in 5 Minuten wieder."
    await home.until("2027-03-10 15:20:20")
    assert await last_reply(home, "Mach den Wecker aus.") == "Der Wecker ist aus."
    assert home.rings == [("küche", "Es ist 15:15 Uhr."), ("küche", "Es ist 15:20 Uhr.")]
    assert await last_reply(home, "Timer 3 Minuten", "Noch 5 Minuten") == "Um 5 Minuten verlängert."


async def test_a_reminder_is_read_back_as_it_was_said(home):
    await last_reply(home, "Erinner mich morgen dran, den Müll rauszubringen.", "Um acht Uhr früh.")
    await last_reply(home, "Kannst du mich in zehn Minuten an Oma Käthe erinnern?", "Nein, zwölf.")
    assert "morgen um 8 Uhr daran, den Müll" in await last_reply(home, "Meine Erinnerungen")
    await asyncio.sleep(13 * 60)
    assert home.rings == [("küche", "Ich erinnere dich an Oma Käthe.")]


async def test_a_list_is_added_to_and_corrected_but_not_by_a_question_or_a_negation(home):
    await last_reply(home, "Setz Milch auf die Einkaufsliste.", "Und Öl.", "Nein, Äpfel.")
    await last_reply(home, "Setz Bier nicht auf die Liste.", "Soll ich Bier auf die Liste setzen?")
    assert await last_reply(home, "Was steht auf dem Einkaufszettel?") == (
        "Auf der Einkaufsliste stehen 2 Einträge: Milch und Äpfel."
    )


async def test_a_name_is_the_same_in_one_word_or_two_and_keeps_its_umlaut(home):
    await last_reply(home, "Stell einen Klößetimer auf 8 Minuten.", "Timer 20 Minuten.")
    assert await last_reply(home, "Wie lange läuft der Klöße-Timer noch?") == "Noch 8 Minuten."
    await asyncio.sleep(9 * 60)
    assert home.rings == [("küche", "Der Klöße-Timer ist abgelaufen.")]


async def test_a_length_may_stand_before_the_end_of_its_verb(home):
    await last_reply(home, "Mach das Flurlicht für 5 Minuten an.")
    assert home.lit() == {"flur/Flurlicht"}
    await asyncio.sleep(6 * 60)
    assert not home.lit()


async def test_a_fact_is_kept_as_a_sentence_and_corrected(home):
    await last_reply(home, "Merk dir, dass der Schlüssel im Schuppen liegt.")
    await last_reply(home, "Merk dir: Der Schlüssel liegt in der Garage.")
    assert await last_reply(home, "Wo habe ich den Schlüssel hingelegt?") == (
        "Du hast mir gesagt: der Schlüssel liegt in der Garage."
    )
    reply = await last_reply(home, "Merk dir, meine PIN ist dreitausendsiebenhundertelf.")
    assert reply.startswith("PINs merke ich mir nicht")


async def test_where_a_thing_is_kept_can_be_asked_plainly(tmp_path):
    async with talking(tmp_path, DOOR) as home:
        await home.say("Merk dir, dass der Ersatzschlüssel hinter der Regentonne hängt.", "flur")
        assert "hinter der Regentonne" in await home.say("Wo ist der Ersatzschlüssel?", "flur")
