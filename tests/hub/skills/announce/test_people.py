"""People are reached through their rooms."""

import asyncio

import pytest

from roomtone_hub.config import Config
from roomtone_hub.home.house import House
from roomtone_hub.home.speakers import Silence
from tests.kit.schedule_home import Household
from tests.kit.text_home import dry

ROOMS = ["Kitchen", "Max's Room", "Lena's Bedroom", "Grandma's Room", "Attic", "The Den"]
FAMILY = [
    {"name": "Ola", "room": "Attic", "child": True, "groups": ["twins"]},
    {"name": "Lena", "groups": ["kids", "twins"]},
    {"name": "Piet", "groups": ["Children"]},
]


def config_of(folder, people=(), rooms=ROOMS, **more):
    listed = [{"name": name} for name in rooms]
    return Config(data_dir=folder, timezone="Europe/London", room=listed, person=people, **more)


class Family(Household):
    async def announce(self, room, text, in_quiet_hours=False):
        return await super().announce(room, text)

    def silence(self, room):
        return Silence.NO_SPEAKER if room in self.away else None

    def room_to_ring(self, room):
        return "kitchen" if room in self.away else room


@pytest.fixture
def home(tmp_path):
    config = config_of(tmp_path)
    return Family(tmp_path, House.from_config(config), config=config).running()


def replies(config, table):
    responder = dry(House.from_config(config), config=config)
    return {text: responder.foresee(responder.plan(text, config.room[0].name)) for text in table}


def test_rooms_that_are_named_after_people_need_no_config(tmp_path):
    both = "Announcing it in Max's room and Lena's bedroom."
    table = {
        "tell the kids the bus is here": both,
        "let Max and Lena know that we're leaving at 8": both,
        "tell Max to turn off his light": "Announcing it in Max's room.",
        "tell Max tomorrow is a school day": "Announcing it in Max's room.",
        "ask grandma to come down": "Announcing it in Grandma's room.",
        "tell the attic hello": "Announcing it in the attic.",
        "tell Lena at 8 pm to pack her bag": "I'll tell Lena at 8 PM today: pack her bag.",
        "in ten minutes tell the children to wash": "I'll tell the children in 10 minutes: wash.",
        "remind Max to practise at 5 pm": "I'll tell Max at 5 PM today: practise.",
        "get Max up at 6:30": "Alarm set for 6:30 AM tomorrow in Max's room.",
        "set an alarm for Lena at 7 am": "Alarm set for 7 AM tomorrow in Lena's bedroom.",
        "wake up Lena": "At what time?",
    }
    assert replies(config_of(tmp_path), table) == table


@pytest.mark.parametrize(
    ("language", "texts", "start"),
    [
        (
            "en",
            [
                "tell the kids to turn off the lights",
                "call the children for tea",
                "wake the kids at 7",
            ],
            "I don't know who the children are. Add them",
        ),
        ("de", ["sag den Kindern, wir fahren", "weck die Kinder um 7"], "Ich weiß nicht, wer die"),
    ],
)
def test_a_house_that_knows_no_children_says_how_to_add_them(tmp_path, language, texts, start):
    config = config_of(tmp_path, rooms=["Kitchen", "Attic"], language=language)
    assert {text[: len(start)] for text in replies(config, texts).values()} == {start}


def test_the_config_gives_rooms_and_groups_and_nobody_is_left_out_in_silence(tmp_path):
    lost = "I don't know in which room to reach Piet."
    table = {
        "tell the twins to hurry": "Announcing it in the attic and Lena's bedroom.",
        "tell the kids to hurry": f"Announcing it in the attic and Lena's bedroom. {lost}",
        "tell Piet to hurry": lost,
        "wake Piet at 7": lost,
        "tell the kids at 6 pm to eat": f"I'll tell Ola and Lena at 6 PM today: eat. {lost}",
    }
    assert replies(config_of(tmp_path, FAMILY), table) == table


def test_a_strangers_name_or_a_story_is_no_announcement(tmp_path):
    texts = ["tell Bert the bus is here", "tell the kids a bedtime story", "tell them a joke"]
    assert not any("nnounc" in text for text in replies(config_of(tmp_path), texts).values())


def test_in_german(tmp_path):
    config = config_of(tmp_path, rooms=["Küche", "Emmas Zimmer", "Kinderzimmer"], language="de")
    said = replies(config, ["Sag den Kindern, das Essen ist fertig", "Sag Emma, wir fahren"])
    kids, emma = (text.lower() for text in said.values())
    assert kids == "ich sage es in emmas zimmer und im kinderzimmer durch."
    assert emma == "ich sage es in emmas zimmer durch."


async def test_alarms_and_reminders_ring_in_their_rooms(home):
    await home.say("wake the kids at 7")
    await home.say("tell Max at 8 pm to brush his teeth")
    await home.say("cancel the alarm for Lena")
    await home.until("2027-03-11 07:05")
    assert home.rings == [
        ("max's room", "This is your reminder for Max: brush his teeth."),
        ("max's room", "It's 7 AM."),
    ]


async def test_a_room_with_no_speaker_is_owned_up_to(home):
    home.away.add("lena's bedroom")
    assert "no speaker connected in Lena's bedroom" in await home.say("tell the kids to come")
    assert "Lena's bedroom has no speaker" in await home.say("wake the kids at 7")


async def test_a_reply_goes_to_where_the_announcement_came_from(home):
    assert "nobody to reply to" in await home.say("reply coming", "max's room")
    await home.say("tell Max dinner is ready")
    assert await home.say("reply", "max's room") == "What's your reply?"
    assert await home.say("turn off the lights", "max's room") == "Announcing it in the kitchen."
    await home.say("tell him to hurry")
    await asyncio.sleep(601)
    assert home.announced[1:] == [
        ("kitchen", "From Max's room: turn off the lights."),
        ("max's room", "From the kitchen: hurry."),
    ]
    assert "nobody to reply to" in await home.say("reply coming", "max's room")


async def test_a_question_or_a_message_is_passed_on_in_full(home):
    await home.say("ask Max if he can turn off the lights")
    await home.say("ask grandma what's for dinner")
    await home.say("send a message to Max saying the taxi is outside")
    await asyncio.sleep(1)
    assert home.announced == [
        ("max's room", "Someone wants to know if he can turn off the lights."),
        ("grandma's room", "Someone wants to know what's for dinner."),
        ("max's room", "The taxi is outside."),
    ]


def test_ways_to_call_someone_whose_room_has_another_name(tmp_path):
    config = config_of(tmp_path, FAMILY)
    texts = ["ring Ola", "drop into Ola's room", "let me talk to whoever is in the attic"]
    assert set(replies(config, texts).values()) == {"Calling the attic."}


def german(tmp_path):
    people = [{"name": "Jörn", "room": "Keller", "groups": ["Kinder"]}]
    lamps = [{"name": "Strahler", "room": "Keller"}, {"name": "Spot", "room": "Küche"}]
    return config_of(tmp_path, people, ["Küche", "Keller"], language="de", virtual_light=lamps)


def test_what_is_not_to_be_told_is_not_passed_on(tmp_path):
    texts = [
        "Sag Jörn bloß nicht, wo die Kekse sind",
        "Sag den Kindern noch nichts von der Reise",
        "Sag allen auf keinen Fall, dass Opa kommt",
        "Sag Jörn um 19 Uhr nicht, dass er baden soll",
        "Sag Jörn nicht Bescheid",
        "Richte Jörn nicht aus, dass ich weg bin",
    ]
    said = replies(german(tmp_path), texts)
    assert [one for one in said.values() if "Ich sage es" in one or "Ich erinnere" in one] == []
    assert "nnounc" not in str(replies(config_of(tmp_path), ["tell Lena nothing about the party"]))


def test_german_messages_in_other_words_and_their_grammar(tmp_path):
    texts = [
        "Sag Jörn, nicht so laut",
        "Sag Jörn, ich glaube nicht, dass es regnet",
        "Richte den Kindern aus, der Bus ist da",
        "Gib Jörn Bescheid, dass wir gehen",
        "Kannst du Jörn sagen, dass er kommen soll",
        "Ruf Jörn zum Frühstück",
        "Frag Jörn, ob er Hunger hat",
    ]
    table = dict.fromkeys(texts, "Ich sage es im Keller durch.") | {
        "Erinnere Jörn in 5 Minuten an den Tee": "Ich erinnere Jörn in 5 Minuten an den Tee.",
        "Sag den Kindern in 5 Minuten, es geht los": (
            "Ich erinnere die Kinder in 5 Minuten daran: es geht los."
        ),
        "Mach Jörns Licht an": "Ich habe die Lichter im Keller eingeschaltet.",
        "Mach das Licht in Jörns Zimmer an": "Ich habe die Lichter im Keller eingeschaltet.",
    }
    assert replies(german(tmp_path), table) == table


def test_someones_light_is_in_the_room_that_the_config_gives_them(tmp_path):
    lamps = [{"name": "Spot", "room": "Attic"}, {"name": "Strip", "room": "Kitchen"}]
    table = {
        "switch Ola's lights on": "Turned on the attic lights.",
        "lights on in Ola's room": "Turned on the attic lights.",
        "call Ola down for lunch": "Announcing it in the attic.",
    }
    assert replies(config_of(tmp_path, FAMILY, virtual_light=lamps), table) == table


async def test_a_house_with_no_speaker_is_told_so_once(home):
    home.room_to_ring = lambda room: None
    assert (await home.say("wake the kids at 7")).count("No speaker is connected") == 1


async def test_a_reply_to_a_letter_is_not_spoken_in_the_room_that_announced(home, tmp_path):
    await home.say("tell Max dinner is ready")
    for text in (
        "reply to Bert's text",
        "respond to the email from work",
        "reply by email",
        "reply back to Bert",
        "reply email now",
    ):
        assert "nnounc" not in await home.say(text, "max's room"), text
    assert await home.say("reply to them, in a minute", "max's room") == (
        "Announcing it in the kitchen."
    )
    assert "Durchsage" not in str(replies(german(tmp_path), ["Antworte auf Annas Mail"]))
