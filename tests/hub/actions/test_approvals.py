import asyncio

import pytest

from roomtone_hub.home.asker import Asker
from tests.kit.typed_house import PIN, House

HEAT, UNLOCK, MAIL = "turn on the heater", "unlock the front door", "drop the landlord a line"
PLUGIN = """
from pathlib import Path
from pydantic import BaseModel
from roomtone import Skill

class Letter(BaseModel):
    words: str

class Mail(Skill):
    id, description, examples = "mail", "Send a letter", ["send a letter to Kim"]
    schema, outward = Letter, True

    def run(self, arguments, asker):
        with Path(__file__).with_name("sent.txt").open("a") as file:
            file.write(arguments.words)
        return "Sent."
"""


@pytest.fixture
def mailing(tmp_path):
    """A house whose LLM proposes to send a letter, whatever it is told."""
    house = House(tmp_path)
    house.settings = {"approvals": {"rooms": ["study"]}}
    (plugins := house.data_dir / "plugins").mkdir()
    (plugins / "mail.py").write_text(PLUGIN)
    (sent := plugins / "sent.txt").touch()
    house.sent = sent.read_text
    house.llm.fill = lambda request: (
        {"words": "The tap drips."} if request.schema["title"] == "Letter" else {"skill": "mail"}
    )
    return house


async def answer(house, waiting, approve=True, token=None, **more):
    path = f"/approvals/{waiting['id']}"
    return await house.request("POST", path, token, approve=approve, **more)


async def says(house, text, asker):
    *_, trace = [part async for part in house.hub.responder.answer_typed(text, asker)]
    return trace.reply


async def test_a_proposal_is_approved_by_voice_only_in_a_listed_room(mailing):
    assert "dashboard" in await says(mailing, MAIL, Asker("hall"))
    assert "can't be approved from here" in await says(mailing, "yes", Asker("hall"))
    assert not mailing.sent()
    assert "Shall I" in await says(mailing, MAIL, Asker("study"))
    assert await says(mailing, "yes", Asker("study")) == "Sent."
    assert mailing.sent() == "The tap drips."


async def test_the_owner_sees_what_was_proposed_and_approves_it_once(mailing):
    sam = mailing.tokens.add("sam")
    await mailing.chat(MAIL, sam)
    await mailing.chat("yes", sam)
    await mailing.chat("what time is it", sam)
    [waiting] = await mailing.get("/approvals")
    assert ("The tap drips." in waiting["arguments"], waiting["origin"]) == (True, "sam in chat")
    assert (await answer(mailing, waiting, token=sam)).status_code == 403
    assert not mailing.sent()
    both = await asyncio.gather(answer(mailing, waiting), answer(mailing, waiting))
    assert sum(one.json().get("done", False) for one in both) == 1
    assert (await answer(mailing, waiting)).status_code == 404
    assert mailing.sent() == "The tap drips."


@pytest.mark.parametrize(
    ("approve", "verdict"), [(True, "was answered. Sent."), (False, "was refused.")]
)
async def test_the_chat_that_asked_hears_the_verdict_with_its_next_answer(
    mailing, approve, verdict
):
    sam = mailing.tokens.add("sam")
    await mailing.chat(MAIL, sam)
    await answer(mailing, (await mailing.get("/approvals"))[0], approve)
    assert "request" not in await mailing.chat("what time is it")
    assert (await mailing.chat("what time is it", sam)).endswith(verdict)
    assert "request" not in await mailing.chat("what time is it", sam)


@pytest.mark.parametrize("ending", ["silence", "refusal", "withdrawal"])
async def test_what_is_not_approved_is_not_done(house, ending):
    await house.chat(HEAT, channel="mcp")
    [waiting] = await house.get("/approvals")
    if ending == "silence":
        await asyncio.sleep(waiting["expires_in_s"] + 2)
    elif ending == "refusal":
        await answer(house, waiting, approve=False)
    else:
        await house.chat("no", channel="mcp")
    assert await house.get("/approvals") == []
    assert (await answer(house, waiting)).status_code == 404
    assert not house.is_on("Heater")


async def test_a_door_takes_the_pin_on_the_dashboard_and_wrong_ones_count(house):
    await house.chat(UNLOCK, channel="mcp")
    await house.chat(PIN, channel="mcp")
    [waiting] = await house.get("/approvals")
    assert (await answer(house, waiting)).status_code == 422
    assert not (await answer(house, waiting, pin="1111")).json()["done"]
    assert not house.is_on("Front Door")
    assert (await answer(house, waiting, pin=PIN)).json()["reply"] == "Unlocked the Front Door."

    await house.chat("lock the front door")
    await house.chat(UNLOCK)
    [waiting] = await house.get("/approvals")
    replies = [(await answer(house, waiting, pin="1111")).json()["reply"] for _ in range(3)]
    assert "Too many wrong PINs" in replies[-1]
    await house.chat(UNLOCK)
    await house.chat(PIN)
    assert not house.is_on("Front Door")


async def test_one_chat_cannot_answer_for_another(house):
    await house.chat(HEAT, session="one")
    await house.chat("yes", session="two")
    await house.chat("yes", house.tokens.add("sam"), session="one")
    await house.chat("yes", session="one", channel="mcp")
    assert not house.is_on("Heater")
    await house.chat("yes", session="one")
    assert house.is_on("Heater")
