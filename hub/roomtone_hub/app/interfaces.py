"""The web and the channels, each handed the parts of the hub that it uses."""

from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, aclosing, asynccontextmanager
from functools import partial

from fastapi import APIRouter, Depends

from roomtone_hub.app.examples import examples_for
from roomtone_hub.app.hub import Hub
from roomtone_hub.app.lasting import Lasting
from roomtone_hub.channels.telegram.settings import SettingsFile
from roomtone_hub.channels.wyoming.service import serving_speech
from roomtone_hub.satellites.own.gate import Serve
from roomtone_hub.settings.samples import VoiceSamples
from roomtone_hub.speech.engines import Engines
from roomtone_hub.store.tokens import PersonTokens
from roomtone_hub.web.announce import announce_routes
from roomtone_hub.web.approvals import approval_routes
from roomtone_hub.web.chat import chat_routes
from roomtone_hub.web.chat_messages import Chats
from roomtone_hub.web.chat_news import ChatNews
from roomtone_hub.web.chat_pictures import ChatPictures
from roomtone_hub.web.dashboard.discovery import discovery_routes
from roomtone_hub.web.dashboard.examples import example_routes
from roomtone_hub.web.dashboard.lessons import lesson_routes
from roomtone_hub.web.dashboard.lists import list_routes
from roomtone_hub.web.dashboard.live import Overview, live_routes
from roomtone_hub.web.dashboard.music import MusicViews
from roomtone_hub.web.dashboard.rings import ring_routes
from roomtone_hub.web.dashboard.rooms import RoomViews, room_routes
from roomtone_hub.web.dashboard.schedule import ScheduleView, appointment_routes, timer_routes
from roomtone_hub.web.dashboard.turns import search_routes
from roomtone_hub.web.devices import device_routes
from roomtone_hub.web.forgetting import Forgetting
from roomtone_hub.web.health import health_routes
from roomtone_hub.web.memory import memory_routes
from roomtone_hub.web.no_pin import refusing_the_pin
from roomtone_hub.web.readings import reading_routes
from roomtone_hub.web.removed import Removed, undo_routes
from roomtone_hub.web.research import research_routes
from roomtone_hub.web.satellites import SatelliteList, satellite_routes
from roomtone_hub.web.settings.connections import connection_routes
from roomtone_hub.web.settings.routes import SettingsView, settings_routes
from roomtone_hub.web.skills import skill_routes
from roomtone_hub.web.tab import tab_routes
from roomtone_hub.web.turns import known_room, turn_routes
from roomtone_hub.web.updates import update_routes
from roomtone_hub.web.voices import voice_routes


@asynccontextmanager
async def serving_interfaces(
    hub: Hub, engines: Engines, serve: Serve, lasting: Lasting
) -> AsyncIterator[None]:
    """Telegram and MQTT are imported only if they are set up."""
    config = hub.config
    async with AsyncExitStack() as stack:
        enter = stack.enter_async_context
        if config.broker or config.mqtt:  # before the API, which pairs by way of it
            from roomtone_hub.channels.mqtt.service import serving_mqtt

            mqtt = serving_mqtt(
                config,
                hub.house,
                hub.pairing,
                hub.switchboard,
                hub.readings,
                hub.traces,
                hub.health,
                hub.approvals.hide_pin,
                serve,
            )
            client, hub.invite_by_broker = await enter(mqtt)
            hub.publishers.append(client.publish)
        forgetting = await enter(aclosing(Forgetting(hub.memory)))
        api = lasting.server.serving(
            config, _routes(hub, forgetting, engines, lasting), hub.memory.people
        )
        hub.http_port, hub.sign_in_link = await enter(api)
        if (file := SettingsFile(config.data_dir)).path.exists():
            from roomtone_hub.channels.telegram.service import serving_telegram

            telegram = serving_telegram(
                file,
                hub.responder,
                hub.approvals,
                hub.assistant.sessions,
                hub.turns,
                hub.timers.agenda,
                hub.research.messenger,
                hub.health,
                hub.now,
                hub.language,
            )
            await enter(telegram)
        if service := config.wyoming_service:
            await enter(
                serving_speech(service, hub.turns.transcription, engines.voice, hub.language)
            )
        yield


def _routes(
    hub: Hub, forgetting: Forgetting, engines: Engines, lasting: Lasting
) -> Callable[[], APIRouter]:
    """The views follow the hub from now on. The routes are built later, on another thread."""
    config, house, switchboard, now = hub.config, hub.house, hub.switchboard, hub.now
    responder, traces, hooks = hub.responder, hub.traces, hub.skills.hooks
    check_room = partial(known_room, house, switchboard)
    sessions = hub.assistant.sessions
    pictures = ChatPictures(sessions)
    hub.memory.on_forget.append(pictures.after_forgetting)
    chats = Chats(responder, ChatNews(responder, hub.memory, hub.research), pictures, check_room)
    examples = partial(examples_for, responder, house, hub.readings, hub.lists, config.routine)
    satellites = SatelliteList(hub.pairing, hub.roster, switchboard, hub.readings)
    rooms = RoomViews(house, switchboard, hub.readings, MusicViews(hub.music, now), config.units)
    schedule = ScheduleView(hub.timers, hub.switchboard, hub.language, config.zone)
    removed = Removed(lasting.removals)
    hub.memory.on_forget.append(removed.purge)
    overview = Overview(
        config.timezone,
        now,
        satellites,
        rooms,
        schedule,
        hub.health,
        hub.lists,
        hub.approvals,
        hub.memory,
        removed,
    )
    overview.versions |= {"chat": lambda: sessions.version, "research": hub.research.version}
    traces.listeners.append(overview.count_turn)
    samples = VoiceSamples(engines, {hub.language.code: responder} | responder.by_language)
    changes = SettingsView(lasting.settings, house, hub.routines, samples, hub.approvals.hide_pin)
    if settings := lasting.settings:
        hub.health.append(settings.status)
        overview.versions["settings"] = settings.news

    def build() -> APIRouter:
        routes = APIRouter()
        # The words that come this way are planned, which takes the PIN out of them.
        routes.include_router(turn_routes(responder, traces, check_room))
        routes.include_router(chat_routes(chats, sessions, PersonTokens(config.data_dir)))
        routes.include_router(tab_routes(switchboard, hub.turns, engines))
        for part in (
            health_routes(hub.health),
            announce_routes(house, switchboard),
            approval_routes(hub.approvals, responder),
            satellite_routes(satellites, house, hub.invite_by_broker, removed),
            device_routes(house, check_room),
            reading_routes(house, hub.readings, config.zone),
            memory_routes(hub.memory, forgetting, traces, now, config.zone),
            voice_routes(hub.memory.voiceprints, engines.new_vad),
            research_routes(hub.research, hooks, removed, check_room),
            skill_routes(hub.skills, hub.actions),
            update_routes(switchboard),
            live_routes(overview),
            room_routes(rooms, responder, traces, now),
            search_routes(traces, hub.language.numbers),
            example_routes(examples, check_room),
            lesson_routes(responder, house),
            ring_routes(switchboard, hub.timers.hush),
            timer_routes(schedule, check_room, removed, hooks),
            appointment_routes(schedule, check_room, now, removed, hooks),
            list_routes(hub.lists, hub.language, removed, hooks),
            undo_routes(removed),
            discovery_routes(config, hub.roster),
            settings_routes(changes),
            connection_routes(changes, hub.language),
        ):
            routes.include_router(
                part, dependencies=[Depends(refusing_the_pin(hub.approvals.hide_pin))]
            )
        return routes

    return build
