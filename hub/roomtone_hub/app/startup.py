"""Putting a hub together, and taking it apart in the reverse order.

Each part is built from those above it. No port is open until all of them are there.
"""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, aclosing, asynccontextmanager
from datetime import datetime
from functools import partial

from roomtone_hub.app.calendars import following_calendars
from roomtone_hub.app.hub import Hub
from roomtone_hub.app.interfaces import serving_interfaces
from roomtone_hub.app.lasting import Lasting, lasting_parts
from roomtone_hub.app.lists import sync_lists
from roomtone_hub.app.mail import following_mail
from roomtone_hub.app.music import playing_music
from roomtone_hub.app.research import running_research
from roomtone_hub.app.responder import running_responder
from roomtone_hub.app.services import Services
from roomtone_hub.app.turns import taking_turns, warming_up
from roomtone_hub.config import Config
from roomtone_hub.config.fields import ESPHOME
from roomtone_hub.config.language import DEFAULT_LANGUAGE
from roomtone_hub.connectors.services import following_services
from roomtone_hub.home.house import House
from roomtone_hub.home.languages import SpeakersIn
from roomtone_hub.home.readings import Readings
from roomtone_hub.language.language import load_language
from roomtone_hub.memory.action_log import ActionLog
from roomtone_hub.memory.memory import Memory
from roomtone_hub.memory.pin_sweep import keep_sweeping, sweep_out_pin
from roomtone_hub.plugins.running import running_plugins
from roomtone_hub.satellites.loudness import Loudness
from roomtone_hub.satellites.own.gate import Gate
from roomtone_hub.satellites.own.link import serve_paired
from roomtone_hub.satellites.roster import SatelliteRoster
from roomtone_hub.satellites.switchboard import Switchboard
from roomtone_hub.skills.routines.running import watching_for_routines
from roomtone_hub.skills.routines.skill import Routines
from roomtone_hub.speech.configured_engines import configured_engines
from roomtone_hub.speech.engines import Engines
from roomtone_hub.store.data_folder import DATABASE_FILE
from roomtone_hub.store.database import Database
from roomtone_hub.store.traces import Traces
from roomtone_hub.store.upkeep import DatabaseUpkeep
from roomtone_hub.support.extras import require_extra
from roomtone_hub.support.health import Health
from roomtone_hub.turn.kept_audio import KeptAudio
from roomtone_hub.turn.talker import Talkers


@asynccontextmanager
async def running_hub(
    config: Config,
    engines: Engines | None = None,
    now: Callable[[], datetime] | None = None,
    lasting: Lasting | None = None,
) -> AsyncIterator[Hub]:
    """Yield a hub that is ready to answer. Tests may bring their own engines and clock."""
    require_extras(config)
    now = now or partial(datetime.now, config.zone)
    language = load_language(config.language)
    house, health = House.from_config(config), Health()
    if any(one.door or one.confirm for one in config.device):
        health.append(house.guard_status)
    keep_days = config.keep_transcripts_days

    def hint(code: str) -> list[str]:  # first called in a turn, when there are turns
        return [*turns.by_language[code].responder.vocabulary(), *house.names()]

    async with AsyncExitStack() as stack:
        enter = stack.enter_async_context

        # What is kept, and the models.
        lasting = lasting or await enter(lasting_parts(config))
        stack.enter_context(house.keeping_pretend_states(lasting.pretend_states))
        database = await enter(Database.open(config.data_dir / DATABASE_FILE, now))
        await sweep_out_pin(database, language)
        await enter(DatabaseUpkeep.running(database, health))
        traces = Traces(database, keep_days, now)
        stack.push_async_callback(traces.flush)
        engines = engines or await enter(configured_engines(config, hint, lasting.models))
        embedders = {code: engines.of(code).embedder for code in config.languages}
        # Memory has one model for all languages, and any but English's is multilingual.
        embedder = embedders[max(embedders, key=lambda code: code != DEFAULT_LANGUAGE)]
        memory = await enter(
            Memory.running(
                config.memory, database, traces, embedder, health, now, language, engines.retriever
            )
        )

        # The house: its sensors, devices and speakers.
        readings = await enter(Readings.running(database, now))
        await enter(following_services(config, house, readings, health))
        gate = await Gate.load(config, database, house)
        loudness = Loudness(database, gate.pairing, config.quiet_hours, now)
        await loudness.load()
        switchboard = Switchboard(engines.new_vad, readings, loudness)
        playback = await enter(aclosing(switchboard.playback))
        announce = SpeakersIn(switchboard, language.code).announce
        music = await enter(
            playing_music(config, database, playback, announce, health, now, language)
        )

        # From words to actions.
        services = Services(
            config, language, house, now, database, switchboard, readings, traces, memory, music
        )
        stack.push_async_callback(services.timers.aclose)  # also if it never comes to run
        registry = services.registry
        hooks = registry.hooks
        traces.listeners.append(hooks.after_turn)
        actions = await enter(ActionLog(database, registry, memory, keep_days, now).running())
        await enter(running_plugins(config, language, registry, house, readings, health))
        for code in config.languages[1:]:
            services.in_language(await asyncio.to_thread(load_language, code))
        responder = await enter(running_responder(services, health, *embedders.values()))
        assistant = responder.assistant
        reloads = services.lists.load, services.sessions.load, services.timers.reload
        services.tasks.start(keep_sweeping(database, language, *reloads, services.triggers.reload))

        # Turns, and the satellites that have them.
        count, hid_a_pin = config.speech_to_text.keep_recordings, services.approvals.hid_a_pin
        kept = await enter(aclosing(KeptAudio(config.data_dir, count, partial(hid_a_pin, ""))))
        await enter(memory.voiceprints.running(engines.load_talker_model, health))
        talkers = Talkers(memory.voiceprints, memory.people.called, config.person)
        turns = await enter(taking_turns(responder, engines, kept, talkers))
        converse = partial(switchboard.serve, context=turns)
        roster = await asyncio.to_thread(
            SatelliteRoster, config, house, converse, gate.pairing, engines.new_wake_word
        )

        # What goes on with nobody asking.
        await enter(following_calendars(config, services.calendars, health))
        await enter(following_mail(services.mailboxes, health))
        sync_lists(services, health)
        routines = [one.skill(Routines) for one in services.by_language.values()]
        await enter(watching_for_routines(config, routines, switchboard, services.timers.agenda))
        quiet = turns.arbiter.nobody_listening
        research = await enter(
            running_research(services, assistant.llm, switchboard, quiet, health)
        )

        hub = Hub(
            config,
            language,
            house,
            health,
            now,
            responder,
            assistant,
            services.approvals,
            registry,
            traces,
            services.timers,
            services.publishers,
            turns,
            switchboard,
            readings,
            gate.pairing,
            roster,
            services.lists,
            music,
            memory,
            actions,
            research,
            services.pin,
            routines,
        )
        serve = partial(serve_paired, converse, engines.new_wake_word)
        await enter(gate.open(serve))
        await enter(serving_interfaces(hub, engines, serve, lasting))
        services.tasks.start(traces.keep_forgetting())
        await enter(warming_up(turns, house, has_models=bool(engines.embedder)))
        await enter(roster.dialling())
        yield hub


def require_extras(config: Config) -> None:
    if any(listed.uri.scheme == ESPHOME for listed in config.satellite):
        require_extra("An ESPHome device", "esphome", "aioesphomeapi")
    if config.broker or config.mqtt:
        require_extra("MQTT", "mqtt", "aiomqtt")
