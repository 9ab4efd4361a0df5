"""The one list of skills. Of two that could read a sentence, the earlier wins it."""

from roomtone_hub.actions.skill import Skill
from roomtone_hub.app.services import Services
from roomtone_hub.connectors.home_assistant.agent import HomeAssistantAgent
from roomtone_hub.plugins.sentences import PluginSentences
from roomtone_hub.skills.abilities.skill import Abilities
from roomtone_hub.skills.alarms.skill import Alarms
from roomtone_hub.skills.announce.skill import Announce
from roomtone_hub.skills.calculator.skill import Calculator
from roomtone_hub.skills.calendar.skill import Calendars
from roomtone_hub.skills.calls.skill import Calling
from roomtone_hub.skills.clock.skill import Clock
from roomtone_hub.skills.conversation.skill import ConversationSkill
from roomtone_hub.skills.custom.skill import Custom
from roomtone_hub.skills.delays.skill import Delays
from roomtone_hub.skills.devices.scenes.skill import Scenes
from roomtone_hub.skills.devices.skill import Devices
from roomtone_hub.skills.emergency.skill import Emergency
from roomtone_hub.skills.games.skill import Games
from roomtone_hub.skills.help.skill import Help
from roomtone_hub.skills.lights.skill import Lights
from roomtone_hub.skills.listing.skill import Listing
from roomtone_hub.skills.lists.skill import Lists
from roomtone_hub.skills.mail.sending import Outbox
from roomtone_hub.skills.mail.skill import Inbox
from roomtone_hub.skills.manual.skill import Manual
from roomtone_hub.skills.memory.skill import Remembering
from roomtone_hub.skills.music.for_alarms import MusicForAlarms
from roomtone_hub.skills.music.skill import Music
from roomtone_hub.skills.news.skill import News
from roomtone_hub.skills.reminders.skill import Reminders
from roomtone_hub.skills.repeat.skill import Repeat
from roomtone_hub.skills.research.skill import Researching
from roomtone_hub.skills.routines.skill import Routines
from roomtone_hub.skills.routines.thresholds.skill import Thresholds
from roomtone_hub.skills.search.skill import Search
from roomtone_hub.skills.sensors.skill import Sensors
from roomtone_hub.skills.status.skill import HouseStatus
from roomtone_hub.skills.stocks.skill import Stocks
from roomtone_hub.skills.stop.skill import Stop
from roomtone_hub.skills.stopwatch.skill import StopwatchSkill
from roomtone_hub.skills.timers.skill import Timers
from roomtone_hub.skills.undisturbed.skill import Undisturbed
from roomtone_hub.skills.undo.skill import Undo
from roomtone_hub.skills.voices.skill import Enrolment
from roomtone_hub.skills.volume.music import MusicVolume
from roomtone_hub.skills.volume.skill import Volumes
from roomtone_hub.skills.weather.skill import Weather


def all_skills(services: Services) -> list[Skill]:
    config, language, house, now = services.config, services.language, services.house, services.now
    speakers, music, personas = services.speakers, services.music, services.personas
    timers, agenda = services.timers, services.timers.agenda
    registry, runner = services.registry, services.runner
    triggers, approvals = services.triggers, services.approvals
    routines = Routines(language, house, config, triggers, now, agenda, approvals, runner.run)
    drop_ins = [room.name for room in config.room if room.drop_in]
    reminders = Reminders(language, house, now, agenda, speakers)
    weather = Weather(language, house, config.weather, config.units, now)
    player = Music(language, house, music, config.music.is_set_up(config.data_dir))
    skills = [
        routines,  # first, so that the owner's phrases win
        Custom(language, house, config, registry, routines, services.publishers),
        Lights(language, house, services.tasks),
        Devices(language, house),
        Scenes(language, house),
        Timers(language, house, timers, speakers),
        StopwatchSkill(language, timers.stopwatches, now),
        Alarms(language, house, now, agenda, speakers, MusicForAlarms(player, music)),
        Calendars(language, services.calendars, now, reminders, weather),
        reminders,
        Delays(language, house, now, agenda, speakers, registry, runner.run),
        Clock(language, now),
        Stop(language, timers, services.changes, speakers, music, runner),
        Undo(language, services.changes),
        Repeat(language, services.dialogue),
        Emergency(language),
        Listing(language, music),
        Volumes(language, house, MusicVolume(speakers, music)),
        Sensors(language, house, services.readings, config.units, now),
        HouseStatus(language, house, now),
        Thresholds(language, house, triggers, config.units, now),
        lists := Lists(language, services.lists),
        inbox := Inbox(language, config, services.mailboxes, now),
        Outbox(language, config, services.mailboxes, inbox.bookmarks, speakers, services.tasks),
        Announce(language, house, speakers, services.tasks, services.senders),
        Calling(language, house, speakers, services.tasks, services.senders, drop_ins),
        Undisturbed(language, house, speakers),
        player,
        Researching(language, config),
        enrolment := Enrolment(language, services.memory.voiceprints),
        Remembering(language, services.memory),
        *([ConversationSkill(language, house, personas, services.sessions)] if personas else []),
        # These come after the house's own, and a plug-in's examples last of all.
        weather,
        Calculator(language, config.timezone),
        Games(language),
        News(language, config.news),
        Stocks(language, config.stocks),
        Search(language, config.search),
        Manual(language, config),
        Abilities(language, registry),
        Help(language, registry),
        PluginSentences(language, registry),
    ]
    if config.home_assistant.fallback:
        skills.append(HomeAssistantAgent(language, house, registry.hooks))
    if config.weather:
        triggers.find_place = weather.home
    services.memory.belongings += [routines, lists, reminders, enrolment]
    return skills
