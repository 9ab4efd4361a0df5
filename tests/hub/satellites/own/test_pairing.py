import asyncio
import time

import pytest

from roomtone_hub.satellites.own.pairing import (
    INVITATION_LASTS_S,
    TEMPORARY_KEY_LASTS_S,
    NameTaken,
    NoSuchSatellite,
)
from roomtone_protocols.wire import link
from roomtone_protocols.wire.invitation import Invitation
from tests.kit.pairing import is_served, new_key


@pytest.fixture
def later(monkeypatch):
    def move_the_clock(seconds):
        then = time.time() + seconds
        monkeypatch.setattr(time, "time", lambda: then)

    return move_the_clock


async def test_a_pasted_string_pairs_and_the_key_alone_works_after_a_restart(gate):
    pasted = Invitation.parse(str(await gate.pairing.invite(" Living  Room ")))
    assert (pasted.host, pasted.port) == ("127.0.0.1", gate.pairing.port)
    key = new_key()
    welcome = await gate.answer_to(key, pasted.secret)
    assert welcome.data == {"name": "living room", "room": "living room"}
    assert gate.hello.data == {"version": link.VERSION, "speaker_rate": 22050}

    await gate.restart()
    assert gate.rooms == {"living room"}
    assert (await gate.answer_to(key)).data == welcome.data
    assert (await gate.pairing.invite("hall")).fingerprint == pasted.fingerprint


async def test_an_invitation_survives_a_restart_and_stays_used_after_another(gate):
    secret = (await gate.pairing.invite("hall", "By the Door")).secret
    await gate.restart()
    assert (await gate.answer_to(new_key(), secret)).data["name"] == "By the Door"
    await gate.restart()
    assert "has been used" in (await gate.answer_to(new_key(), secret)).data["text"]


async def test_of_many_who_race_with_one_secret_one_gets_in(gate):
    secret = (await gate.pairing.invite("hall")).secret
    answers = await asyncio.gather(*(gate.answer_to(new_key(), secret) for _ in range(8)))
    assert sorted(answer.type for answer in answers) == [link.REFUSED] * 7 + [link.WELCOME]


async def test_a_satellite_whose_welcome_was_lost_can_try_again(gate):
    key, secret = new_key(), (await gate.pairing.invite("hall")).secret
    await gate.knock(key, secret)
    assert (await gate.answer_to(key, secret)).type == link.WELCOME
    assert await gate.names() == ["hall"]


async def test_an_invitation_expires(gate, later):
    secret = (await gate.pairing.invite("hall")).secret
    later(INVITATION_LASTS_S + 1)
    assert "expired" in (await gate.answer_to(new_key(), secret)).data["text"]


async def test_pairing_again_moves_a_satellite_and_uses_up_the_string(gate):
    key, _ = await gate.pair("hall")
    secret = (await gate.pairing.invite("attic")).secret
    assert (await gate.answer_to(key, secret)).data["room"] == "attic"
    assert await gate.names() == ["attic"]
    assert (await gate.answer_to(new_key(), secret)).type == link.REFUSED


async def test_no_key_or_secret_reaches_the_disk_or_the_log(gate, tmp_path, caplog):
    caplog.set_level("DEBUG")
    key, used, unused = new_key(), await gate.pairing.invite("a"), await gate.pairing.invite("b")
    await gate.knock(key, used.secret)
    await gate.knock(new_key(), used.secret)
    written = b"".join(path.read_bytes() for path in tmp_path.iterdir()) + caplog.text.encode()
    for secret in (key, used.secret, unused.secret):
        assert secret.encode() not in written


async def test_revoking_cuts_the_link_for_good_and_no_other(gate):
    key, secret = new_key(), (await gate.pairing.invite("hall")).secret
    hall, _ = await gate.knock(key, secret)
    await hall.receive()
    _, attic = await gate.pair("attic")
    await gate.pairing.revoke("HALL")
    assert gate.story[-1] == ("ended", "hall")
    assert not await is_served(hall)
    assert await is_served(attic)
    assert (await gate.answer_to(key, secret)).type == link.REFUSED
    await gate.restart()
    assert "revoked" in (await gate.answer_to(key)).data["text"]


async def test_revoking_also_stops_a_connection_that_waits_to_replace_another(gate):
    gate.behave = lambda _: asyncio.Event().wait()  # slow to notice that it was cut
    key, _ = await gate.pair("hall")
    second = asyncio.create_task(gate.knock(key))
    await asyncio.sleep(0.5)
    await gate.pairing.revoke("hall")
    with pytest.raises(ConnectionError):
        await second
    assert gate.story == [("began", "hall"), ("ended", "hall")]


async def test_new_connections_replace_the_old_one_and_never_overlap(gate):
    key, old = await gate.pair("hall")
    await asyncio.gather(*(gate.knock(key) for _ in range(4)), return_exceptions=True)
    assert not await is_served(old)
    happenings = [what for what, _ in gate.story]
    assert len(happenings) >= 3
    assert happenings == ["began", "ended"] * (len(happenings) // 2) + ["began"]


async def test_a_new_name_room_and_volume_reach_the_satellite_and_last(gate):
    key, connection = await gate.pair("hall")
    await gate.pairing.set_volume("hall", 30)
    assert (await connection.receive()).data == {"volume": 30}
    await gate.pairing.rename("hall", "Shelf")
    assert not await is_served(connection)
    await gate.pairing.move("shelf", "Study")
    assert "study" in gate.rooms

    await gate.restart()
    connection, welcome = await gate.knock(key)
    assert welcome.data == {"name": "Shelf", "room": "study"}
    assert (await connection.receive()).data == {"volume": 30}


async def test_names_stay_distinct(gate):
    await gate.pair("hall")
    await gate.pair("hall")
    assert await gate.names() == ["hall", "hall 2"]
    with pytest.raises(NameTaken):
        await gate.pairing.rename("hall 2", "Hall")
    with pytest.raises(NameTaken):
        await gate.pairing.invite("attic", "HALL")
    with pytest.raises(NoSuchSatellite, match='did you mean "hall"'):
        await gate.pairing.revoke("hal")
    await gate.pairing.rename("hall", "Hall")


async def test_a_temporary_satellite_leaves_nothing_stored(gate):
    await gate.pairing.invite("attic", temporary=True)
    key, _ = await gate.pair("hall", temporary=True)
    await gate.pairing.set_volume("temporary hall", 10)
    for table in ("satellites", "invitations"):
        assert await gate.database.execute(f"SELECT * FROM {table}") == []
    await gate.restart()
    assert (await gate.answer_to(key)).type == link.REFUSED


async def test_a_temporary_key_outlasts_a_dropped_link_but_not_for_long(gate, later):
    key, connection = await gate.pair("hall", temporary=True)
    later(3600)
    connection.close()
    await asyncio.sleep(1)
    connection, answer = await gate.knock(key)
    assert answer.type == link.WELCOME
    connection.close()
    await asyncio.sleep(1)
    assert await gate.names() == []
    later(TEMPORARY_KEY_LASTS_S + 1)
    assert (await gate.answer_to(key)).type == link.REFUSED
