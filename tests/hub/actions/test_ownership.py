"""A reminder or a note is its maker's. What is said in a room is the household's."""

import asyncio
import sqlite3
from contextlib import closing

from roomtone_hub.channels.telegram.settings import AllowedChat, SettingsFile
from roomtone_hub.schedule.appointment_store import load_appointments
from roomtone_hub.skills.lists.store import ListStore
from roomtone_hub.store.database import MIGRATIONS, Database
from tests.hub.channels.telegram.test_telegram import ask, telegram  # noqa: F401
from tests.kit.fake_telegram import SAM, STRANGER

LOOKING = [
    "what are my reminders",
    "when is my next reminder",
    "cancel my reminder",
    "cancel the reminder about the clinic",
    "cancel all reminders",
    "read my notes",
    "what is my last note",
    "delete my last note",
    "clear my notes",
    "yes",
    "undo that",
]


async def sams_token(house):
    """Sam has a reminder and a note."""
    token = house.tokens.add("sam")
    await house.chat("remind me at 6 pm to phone the clinic", token)
    await house.chat("take a note that the ring is in the attic", token)
    return token


async def test_nobody_else_reads_or_cancels_them(house):
    sam = await sams_token(house)
    jo = house.tokens.add("jo")
    await house.stop()
    await house.start()
    replies = [await house.chat(text, jo) for text in LOOKING]
    replies += [await house.chat(text, jo, channel="mcp") for text in LOOKING]
    replies += [
        (await house.hub.responder.ask(text, "hall")).reply for text in ("this is Sam", *LOOKING)
    ]
    assert [one for one in replies if "clinic" in one or "attic" in one or "6 PM" in one] == []
    assert "clinic" in await house.chat("what are my reminders", sam, session="another")
    assert "attic" in await house.chat("read my notes", sam)


async def test_amending_ones_own_leaves_anothers_alone(house):
    sam = await sams_token(house)
    jo = house.tokens.add("jo")
    await house.chat("remind me at 7 pm to water the ferns", jo)
    await house.chat("remind me at 8 pm to lock the shed", sam)
    await house.chat("actually make it 9 pm", jo)
    assert "shed" in await house.chat("what are my reminders", sam)


async def test_the_households_are_seen_beside_ones_own_and_stay_the_households(house):
    sam = await sams_token(house)
    for text in ("remind me at 5 pm to put the bins out", "take a note that the tap drips"):
        await house.hub.responder.ask(text, "hall")
    assert "bins" in await house.chat("what are my reminders", sam)
    await house.chat("clear my notes", sam)
    await house.chat("yes", sam)
    assert "attic" not in await house.chat("read my notes", sam)
    await house.chat("undo that", sam)
    assert "attic" in await house.chat("read my notes", sam)
    heard = (await house.hub.responder.ask("read my notes", "hall")).reply
    assert ("tap" in heard, "attic" in heard) == (True, False)


async def test_they_go_when_their_maker_is_forgotten(house):
    sam = await sams_token(house)
    jo = house.tokens.add("jo")
    await house.chat("take a note that the ferns need water", jo)
    await house.hub.responder.ask("remind me at 5 pm to put the bins out", "hall")
    question = await house.chat("forget everything about me", sam)
    assert ("1 reminder" in question, "1 note" in question) == (True, True)
    await house.chat("yes", sam)
    await house.chat("undo that", sam)
    assert "ferns" in await house.chat("read my notes", jo)
    assert "bins" in await house.chat("what are my reminders", sam)
    await house.stop()
    assert [word for word in (b"clinic", b"attic") if word in house.stored()] == []


async def test_on_telegram_a_reminder_goes_to_its_owner(telegram, house):  # noqa: F811
    settings = (file := SettingsFile(house.data_dir)).load()
    settings.chats.append(AllowedChat(id=STRANGER, title="Jo", user=STRANGER, person="jo"))
    file.save(settings)
    await ask(telegram, "remind me in 2 minutes to phone the clinic")
    await house.chat("remind me in 2 minutes to wrap the gift", house.tokens.add("jo"))
    await house.chat("remind me in 2 minutes to put the bins out")
    await asyncio.sleep(200)
    sent = {chat: " ".join(telegram.texts(chat)[chat == SAM :]) for chat in (SAM, STRANGER)}
    words = ("clinic", "gift", "bins")
    assert [word for word in words if word in sent[SAM]] == ["clinic", "bins"]
    assert [word for word in words if word in sent[STRANGER]] == ["gift", "bins"]


async def test_those_of_version_12_become_the_households(tmp_path):
    with closing(sqlite3.connect(path := tmp_path / "old.db")) as old:
        for migration in sorted(MIGRATIONS.glob("*.sql"))[:12]:
            old.executescript(migration.read_text())
        old.executescript(
            """PRAGMA user_version = 12;
            INSERT INTO lists VALUES ('notes', '["the tap drips"]');
            INSERT INTO appointments VALUES
                ('a', 'reminder', 'hall', 'to stretch', NULL, 9, NULL, NULL, 1, 'waiting')"""
        )
    async with Database.open(path) as database:
        await (lists := ListStore(database)).load()
        [reminder] = await load_appointments(database)
    assert (reminder.words, reminder.person) == ("to stretch", None)
    assert lists.contents("notes", "sam") == (("the tap drips",), ())
