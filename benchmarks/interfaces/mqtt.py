"""What MQTT carries besides satellites: readings, devices, transcripts and announcements."""

import aiomqtt

from benchmarks.interfaces.house import MQTT_USER, Site
from benchmarks.interfaces.timing import Timings, numbers, soon
from benchmarks.interfaces.typed import ROOM, ROUNDS, ask_by_rest
from roomtone_hub.channels.mqtt.broker_files import BrokerFiles
from roomtone_protocols import mqtt_topics as topics

TEMPERATURES = "roomtone/satellite/+/temperature"


async def by_mqtt(site: Site, timings: Timings) -> None:
    satellites = site.house.satellites

    async def arrival(topic: str, part: str) -> str:
        async for message in client.messages:
            payload = message.payload.decode()
            if not message.retain and message.topic.matches(topic) and part in payload:
                return payload
        return ""

    async def reading(n: int) -> str:
        satellites[ROOM].report("temperature", n + 0.5)
        return await arrival(TEMPERATURES, f"{n}.5")

    async def device(n: int) -> str:
        await ask_by_rest(site, f"set the desk to {n} percent")
        return await arrival(topics.ANY_DEVICE, "Desk")

    async def transcript(n: int) -> str:
        await ask_by_rest(site, f"what is {n} plus zero")
        return await arrival(topics.transcript_in(ROOM), "plus zero")

    async def say(n: int, room: str) -> str:
        """Up to the reply's start on the satellite."""
        await client.publish(topics.say_in(room), f"Dinner is in {n} minutes.")
        return await soon(lambda: satellites[room].told)

    assert site.config.broker
    async with aiomqtt.Client(
        site.config.broker.host,
        site.config.broker.port,
        username=MQTT_USER,
        password=site.mqtt_password,
        tls_context=BrokerFiles(site.config.data_dir).client_tls(),
    ) as client:
        for topic in (TEMPERATURES, topics.ANY_DEVICE, topics.ANY_TRANSCRIPT):
            await client.subscribe(topic)
        # These satellites have no speaker, so each can be spoken to once.
        rounds = [(next(numbers), room) for room in list(satellites)[1 : ROUNDS + 1]]
        for work in (reading, device, transcript):
            for n, _ in rounds:
                await timings.time(work.__name__, work(n), str(n))
        for n, room in rounds:
            await timings.time("say", say(n, room), f"{n} minutes")
