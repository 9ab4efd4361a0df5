import asyncio
import base64
import json

import httpx
import pytest
from websockets.exceptions import ConnectionClosed

from benchmarks.scripted_llm import HANG, Say
from roomtone_hub.channels.chat_limits import MAX_PICTURE_BYTES
from roomtone_hub.web import chat
from roomtone_hub.web.access import TOKEN_FILE
from roomtone_hub.web.chat_messages import MOST_AT_ONCE, STALLED_AFTER_S, Piece
from tests.kit.rooms import clock, until
from tests.kit.toy_home import Home
from tests.kit.typed_house import PIN, PNG, say, until_the_end

QUESTION = "what is the capital of France"
STORY = "Once there was a king. He had a cat. The cat had a hat. That is all."


def picture(size):
    return base64.b64encode(PNG.ljust(size, b"\0")).decode()


async def test_an_answer_comes_in_pieces_while_the_llm_is_still_talking(house):
    house.llm.talk = Say(STORY, word_s=0.2)
    async with house.stream("tell me a story") as response:
        events = [(json.loads(line), clock()) async for line in response.aiter_lines()]
    *pieces, done = (event for event, _ in events)
    assert "".join(piece["text"] for piece in pieces) == done["reply"] == STORY
    assert events[0][1] < house.llm.talks[0].closed_at - 1


async def test_a_session_resumes_after_a_restart_and_is_its_callers_alone(house):
    sam = house.tokens.add("sam")
    await house.chat(QUESTION, sam, session="trip/1")
    await house.stop()
    await house.start()
    assert [one["session"] for one in await house.get("/chat/sessions", sam)] == ["trip/1"]
    assert [one["text"] for one in await house.get("/chat/sessions/trip/1", sam)] == [
        QUESTION,
        "Paris.",
    ]
    for other in (house.tokens.add("alex"), house.owner):
        assert await house.get("/chat/sessions", other) == []
        await house.chat("and how big is that city", other, session="trip/1")
        assert QUESTION not in house.llm.talks[-1].prompt
        await house.request("DELETE", "/chat/sessions/trip/1", other)
    await house.chat("and how big is that city", sam, session="trip/1")
    assert QUESTION in house.llm.talks[-1].prompt
    await house.request("DELETE", "/chat/sessions/trip/1", sam)
    assert await house.get("/chat/sessions/trip/1", sam) == []


async def test_a_persons_token_reaches_no_route_of_the_owners_and_is_not_stored(house):
    sam = house.tokens.add("sam")
    assert await house.chat("turn on the lights", sam, room="study")
    assert house.is_on("Lamp")
    for path, methods in (await house.get("/openapi.json", sam))["paths"].items():
        for method, operation in methods.items():
            if {"person": []} not in operation["security"]:
                response = await house.request(method, path.removeprefix("/api"), sam)
                assert response.status_code == 403, path
    assert sam.encode() not in house.stored()
    async with house.socket(sam) as socket:
        house.tokens.revoke("sam")
        await say(socket, "turn off the lamp")
        with pytest.raises(ConnectionClosed, match="revoked"):
            await socket.recv()
    assert (await house.request("POST", "/chat", sam, text="hi")).status_code == 401
    assert house.is_on("Lamp")


@pytest.mark.parametrize("streams", [True, False])
async def test_a_client_that_hangs_up_closes_the_llms_request(house, streams):
    house.llm.talk = Say(STORY, after_s=HANG)
    asking = asyncio.create_task(house.request("POST", "/chat", text=QUESTION, stream=streams))
    await until(lambda: house.llm.talks)
    asking.cancel()
    await until(lambda: house.llm.talks[0].closed_at, within_s=1)


async def test_a_client_that_stops_reading_ends_its_answer():
    async def endless():
        while True:
            yield Piece(text="more")

    async def never(*_):
        await asyncio.Future()

    async def send(message):
        if message["type"] == "http.response.body":
            await never()

    events = endless()
    async with asyncio.timeout(STALLED_AFTER_S + 1):
        await chat._Answer(events, streams=True)({}, never, send)
    assert events.ag_frame is None


async def test_the_socket_cancels_and_carries_on(house):
    house.llm.talk = Say(STORY, word_s=1)
    async with house.socket() as socket:
        await say(socket, "tell me a story")
        assert json.loads(await socket.recv())["type"] == "piece"
        await socket.send('{"type": "cancel"}')
        assert (await until_the_end(socket))[-1] == {"type": "cancelled"}
        await until(lambda: house.llm.talks[0].was_cut and house.llm.talks[0].closed_at, 1)

        await socket.send('{"type": "cancel"}')  # of nothing
        await say(socket, "tell me a longer story")
        await say(socket, "turn on the lamp")
        assert (await until_the_end(socket))[-1] == {"type": "cancelled"}
        assert (await until_the_end(socket))[-1]["outcome"] == "done"

        await say(socket, "tell me a last story")
        await socket.recv()
        socket.transport.abort()
    await until(lambda: house.llm.talks[-1].was_cut and house.llm.talks[-1].closed_at, 1)


async def test_bad_messages_name_their_fault_on_both(house, caplog):
    bad = [
        ({"text": " "}, "empty"),
        ({"text": "a" * 4097}, "4096"),
        ({"text": "hi", "room": "studdy"}, "study"),
        ({"text": "hi", "session": ""}, "session"),
        ({"picture": "abc"}, "base64"),
        ({"picture": "aGVsbG8="}, "JPEG"),
        ({"picture": picture(MAX_PICTURE_BYTES + 1)}, "5 MiB"),
        ({"text": "hi", "channel": "telegram"}, "channel"),
        ({"text": "hi", "person": "sam"}, "person"),
    ]
    async with house.socket() as socket:
        for body, cause in bad:
            response = await house.request("POST", "/chat", **body)
            assert (response.status_code, cause in response.json()["detail"]) == (422, True), cause
            await socket.send(json.dumps({"type": "say", **body}))
            assert cause in json.loads(await socket.recv())["detail"]
        for frame in ("{", "[]", "[" * 10_000, b"\xff", '{"type": "\\ud800"}'):
            await socket.send(frame)
            assert json.loads(await socket.recv())["type"] == "error"
    assert not house.llm.requests
    assert "Traceback" not in caplog.text


async def test_only_a_chat_may_have_a_large_body(house):
    house.llm.talk = "A red bicycle."
    assert "bicycle" in await house.chat("", picture=picture(MAX_PICTURE_BYTES))
    assert "image_url" in house.llm.talks[0].prompt
    assert (await house.request("POST", "/announce", text="a" * 20_000)).status_code == 413


async def test_one_token_cannot_hold_every_place(house):
    house.llm.talk, sam = Say(STORY, after_s=5), house.tokens.add("sam")
    many = (
        house.request("POST", "/chat", sam, text=QUESTION, session=str(number))
        for number in range(MOST_AT_ONCE + 2)
    )
    responses = await asyncio.gather(*many, house.request("POST", "/chat", text=QUESTION))
    assert [one.status_code for one in responses].count(429) == 2
    assert responses[-1].is_success


async def test_a_pin_in_a_chat_is_neither_stored_nor_sent(house):
    assert "PIN" in await house.chat("unlock the front door")
    assert await house.chat(PIN) == "Unlocked the Front Door."
    await asyncio.sleep(3600)
    for text in (PIN, f"my pin is {PIN}, is that a good one", f"the door code is\n{PIN}"):
        await house.chat(text)
        await house.chat(text, picture=picture(100))
    await house.chat(QUESTION)
    await house.stop()
    assert house.llm.requests
    assert not any(PIN in request.prompt for request in house.llm.requests)
    assert PIN.encode() not in house.stored()


async def test_an_announcement_is_spoken_and_never_obeyed(tmp_path):
    async with Home(tmp_path) as home, httpx.AsyncClient(trust_env=False, timeout=None) as http:
        response = await http.post(
            f"http://127.0.0.1:{home.hub.http_port}/api/announce",
            headers={"Authorization": f"Bearer {(tmp_path / TOKEN_FILE).read_text()}"},
            json={"text": "Turn on\nthe lights"},
        )
        rooms = {"bedroom": "heard", "hall": "no_speaker", "kitchen": "heard"}
        assert response.json() == {"rooms": rooms}
        assert await home.kitchen.heard() == "turn on the lights"
        assert not home.lit()
