"""Finding, losing and distrusting the hub."""

import asyncio

from roomtone_protocols.wire.framing import Event, ProtocolError
from roomtone_satellite.core import chimes
from roomtone_satellite.core.hub_link import HubLink
from tests.kit.satellite_bench import Bench


def waking_it_while_the_hub_is_away_gets_a_sound():
    bench = Bench(connected=False)
    assert bench.doubt() == b""
    assert bench.wait(20, score=1) + bench.wait(1000) == chimes.hub_away(16_000)
    assert bench.light == "away"


def losing_the_hub_mid_turn_gets_the_same_sound():
    bench = Bench()
    bench.wake()
    bench.satellite.link_down()
    assert bench.wait(1000) == chimes.hub_away(16_000)


def a_hub_that_sends_nonsense_is_refused():
    bench = Bench()
    for misbehave in (lambda: bench.reply(5000), lambda: bench.hub("settings", volume="loud")):
        try:
            misbehave()
        except ProtocolError:
            continue
        raise AssertionError("it was accepted")


def a_new_link_gets_the_readings_but_not_those_of_a_dead_sensor():
    bench = Bench(connected=False)
    bench.satellite.report("humidity", 40)
    for celsius in (20, 21):
        bench.satellite.report("temperature", celsius)
        bench.wait(66_000)
    bench.satellite.link_up(bench.sent.append)
    assert bench.fields("reading") == [{"quantity": "temperature", "value": 21}]


class ScriptedHub:
    """Is away at first, then welcomes, sets the volume and hangs up."""

    def __init__(self):
        self.sent = []
        self.script = [None, Event("welcome"), Event("settings", {"volume": 50})]
        self.finished = asyncio.Event()

    async def dial(self):
        if self.script.pop(0) is None:
            self.script.insert(0, "answer")
            raise OSError("away")
        return self

    def credentials(self):
        return {"key": "k"}

    async def welcomed(self):
        self.sent.append(Event("(welcomed)"))

    def send(self, event):
        self.sent.append(event)

    async def receive(self):
        if not self.script:
            raise OSError("hung up")
        return self.script.pop(0)

    def close(self, because=""):
        self.finished.set()


def the_link_redials_and_greets():
    satellite, log = Bench(connected=False).satellite, []

    async def converse():
        hub = ScriptedHub()
        link = asyncio.create_task(HubLink(satellite, hub, log.append).run())
        await hub.finished.wait()
        link.cancel()
        return hub.sent

    sent = asyncio.run(converse())
    assert [event.type for event in sent] == ["hello", "(welcomed)", "status"]
    assert sent[0].data == {"key": "k", "version": 1, "speaker_rate": 16_000, "calls": True}
    assert (len(log), satellite.player.gain) == (3, 0.25)
