"""Exceptions and "one", for timers, alarms and reminders. All of it is model-labelled."""

import asyncio
from datetime import datetime

import pytest

from tests.kit.text_home import LONDON, Home

STARTS = {
    "timers": "set a rice timer for 9 minutes > set an egg timer for 5 minutes > timer 20 minutes",
    "timer": "set a rice timer for 9 minutes",
    "alarms": "wake me at 6 am > set a gym alarm for 8 am",
    "saturday": "set an alarm for 6 am on Saturday",
    "reminders": "remind me at 5 pm to call Tom > remind me at 6 pm to feed the cat",
    "Timer": "stell einen Reistimer auf 9 Minuten > stell einen Teetimer auf 5 Minuten",
    "Wecker": "weck mich um 6 Uhr > weck mich um 8 Uhr",
    "Samstag": "stell einen Wecker für Samstag um 6 Uhr",
    "Erinnerungen": "erinnere mich um 17 Uhr an Tom > erinnere mich um 18 Uhr an den Müll",
}

# After a start, some more turns, and then all that is set.
LEFT = """
timers: stop all the timers but the rice = rice 9
timers: delete every timer apart from the egg timer = egg 5
timers: cancel all timers except for the eggs and the rice = egg 5, rice 9
timers: cancel all timers except the rice timer and the egg timer = egg 5, rice 9
timers: turn all the timers off other than the twenty minute one = 20
timers: cancel all timers except the rice, the egg timer = egg 5, rice 9
timers: cancel all timers > except the rice = rice 9
timers: cancel all timers but the rice > undo that = 20, egg 5, rice 9
timers: cancel the twenty minute one = egg 5, rice 9
timer: and one for the beans for six minutes = beans 6, rice 9
timer: another for the sauce for 3 minutes > no, four = rice 9, sauce 4
timer: and one for the beans > six minutes = beans 6, rice 9
timer: start a second one for 12 minutes = 12, rice 9
timer: add another minute = rice 9
timer: set a timer for an hour and five for the ham = ham 65, rice 9
alarms: delete all my alarms except the gym one = Thu 08:00
alarms: cancel all alarms but the one at six = Thu 06:00
alarms: turn off all alarms apart from the 8 o'clock alarm = Thu 08:00
alarms: delete the later one = Thu 06:00
alarms: what alarms do I have > get rid of the earlier one = Thu 08:00
alarms: move the earlier one to 6:30 = Thu 06:30, Thu 08:00
alarms: cancel the gym one = Thu 06:00
alarms: what alarms do I have > add one more for 9 am = Thu 06:00, Thu 08:00, Thu 09:00
alarms: list my alarms > set another for half six > in the morning = Thu 06:00, Thu 06:30, Thu 08:00
alarms: set another for half six = Thu 06:00, Thu 06:30, Thu 08:00
saturday: and one for 7 am = Sat 06:00, Sat 07:00
saturday: set another one for 7 am = Sat 06:00, Sat 07:00
reminders: clear all reminders except the cat one = Wed 18:00
reminders: delete all my reminders but the one about Tom = Wed 17:00
reminders: remove the earlier one = Wed 18:00
Timer: lösch alle Timer außer dem Reistimer = reis 9
Timer: alle Timer bis auf den Tee abbrechen = tee 5
Timer: und einen für die Bohnen auf 6 Minuten = bohnen 6, reis 9, tee 5
Timer: lösch den für den Reis = tee 5
Wecker: lösch alle Wecker außer dem um 8 Uhr = Thu 08:00
Wecker: lösch den späteren = Thu 06:00
Samstag: stell noch einen auf 7 Uhr = Sat 06:00, Sat 07:00
Samstag: und einen um 7 Uhr = Sat 06:00, Sat 07:00
Erinnerungen: lösch alle Erinnerungen außer der an den Müll = Wed 18:00
Erinnerungen: lösch die frühere = Wed 18:00
"""

# The last turn changes nothing.
NOTHING = """
timers: cancel all timers except the pudding
timers: cancel all timers except the rice and the pudding timer
timers: cancel all timers except the rice timer, the egg timer and the pudding timer
timers: cancel all timers except the one I just set
timers: cancel all timers except
timers: don't cancel all the timers except the rice
timers: did you cancel all the timers except the rice
timers: all the timers except the rice are wrong
timers: cancel the other one
timer: and one for the beans for six minutes?
timer: one for the road
timer: I set another for ten minutes on my phone
timer: don't set another for ten minutes
timer: how long is left > and one for the beans for six minutes
alarms: cancel all alarms except the one at nine
alarms: cancel all alarms except the school one
alarms: should I cancel the earlier one
alarms: don't cancel the later one
alarms: I cancelled the earlier one
alarms: the earlier one is too early
alarms: list my alarms > set another for half six
alarms: cancel the first one
alarms: wake me at 9 am > cancel the earlier one
alarms: what time is it > cancel the earlier one
saturday: wake me tomorrow at 8 am > cancel the earlier one
reminders: delete all reminders except the dentist one
Timer: lösch alle Timer außer dem Kuchentimer
Timer: lösch nicht alle Timer außer dem Reistimer
Timer: und einen für die Bohnen auf 6 Minuten?
Wecker: lösch alle Wecker außer dem um 9 Uhr
Wecker: lösch den späteren nicht
Wecker: soll ich den früheren löschen
Wecker: lösch die um 6 Uhr
"""


async def talk(home, line):
    """What is set before the last turn, and after it. Then the house is as it was."""
    start, turns = line.split(": ", 1)
    service, states = home.services.timers, []
    for text in f"{STARTS[start]} > {turns}".split(" > "):
        await home.say(text)
        timers = (f"{t.name or ''} {t.set_seconds // 60}".strip() for t in service.timers)
        dues = (datetime.fromtimestamp(a.due, LONDON) for a in service.agenda.appointments)
        states.append(", ".join(sorted([*timers, *(f"{due:%a %H:%M}" for due in dues)])))
    async with service.lock:
        await service.change([], service.timers)
    async with service.agenda.scheduler.lock:
        await service.agenda.change([], service.agenda.appointments)
    await asyncio.sleep(125)  # until nothing follows on from this talk
    return states[-2:]


def lines_in(language, table):
    return [line for line in table.strip().splitlines() if line[0].isupper() == (language == "de")]


@pytest.mark.parametrize("language", ["en", "de"])
async def test_what_is_left(tmp_path, language):
    wanted = dict(line.split(" = ") for line in lines_in(language, LEFT))
    async with Home(tmp_path, language=language).running() as home:
        assert {line: (await talk(home, line))[1] for line in wanted} == wanted


@pytest.mark.parametrize("language", ["en", "de"])
async def test_it_changes_nothing(tmp_path, language):
    async with Home(tmp_path, language=language).running() as home:
        for line in lines_in(language, NOTHING):
            before, after = await talk(home, line)
            assert before == after != "", line
