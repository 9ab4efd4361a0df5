import re
from contextlib import aclosing
from datetime import timedelta

from playwright.async_api import expect

from roomtone_hub.language.time_said import Repeat
from roomtone_hub.schedule.appointment_store import Appointment
from roomtone_hub.support.tasks import Tasks
from roomtone_satellite.linux.identity import Identity
from tests.kit.browser import button, card, double_tap, submit, visit
from tests.kit.rooms import OwnRoom, until


async def test_a_ringing_alarm_is_listed_while_it_sounds_and_stopping_it_keeps_the_series(page):
    hub, agenda, alarms = page.hub, page.hub.timers.agenda, card(page, "Alarms")
    await visit(page, "Schedule")
    due = hub.now().timestamp()
    daily = Appointment("daily", "alarm", "study", None, None, due, None, Repeat("day"), due)
    async with agenda.scheduler.lock:
        await agenda.change([daily], ())
    await expect(alarms).to_contain_text("Due, and not yet heard")

    async with aclosing(Tasks()) as tasks:
        tasks.start(OwnRoom(Identity.from_invitation(await hub.pairing.invite("study"))).run())
        await until(lambda: [one.id for one in agenda.appointments] == ["daily"])  # it was heard
        await page.reload()
        await expect(alarms).to_contain_text("Ringing")
        await alarms.get_by_role("button", name="Stop").click()
        await expect(alarms.get_by_role("listitem")).to_have_text([re.compile("Every day")])
        assert not hub.switchboard.rings()

        await page.evaluate("import('/static/satellite/tab.js').then(({ tab }) => tab.join())")
        await until(lambda: hub.switchboard.volume("browser"))
        await visit(page, "Rooms")
        await expect(card(page, "Browser")).to_be_visible()
        await visit(page, "Schedule")
        await button(page, "Add a timer").click()
        await expect(page.get_by_role("dialog").get_by_label("Room")).to_have_value("study")


async def test_the_forms_keep_what_was_typed_and_a_double_tap_cancels_one_thing(page):
    agenda, reminders = page.hub.timers.agenda, card(page, "Reminders")
    await page.hub.responder.ask("remind me to pay on the first of every month at 9 am", "study")
    [monthly] = agenda.appointments
    await visit(page, "Schedule")
    await reminders.get_by_role("button", name="Edit").click()
    await submit(page, "Save", Time="09:30")
    await expect(reminders).to_contain_text("9:30")
    [moved] = agenda.appointments
    assert moved.repeat == monthly.repeat
    assert moved.on_clock == monthly.on_clock.replace("09:00", "09:30")

    start = page.hub.now().date() + timedelta(60)
    await button(page, "Add a reminder").click()
    await page.get_by_label(f"{start:%a}", exact=True).check()
    await submit(page, "Save", Remind="Dentist appointment", Time="10:00", Date=str(start))
    await expect(reminders).to_contain_text(re.compile(r"10:00\W?[AP]?M?Dentist appointment"))
    both = set(agenda.appointments)
    assert [one.on_clock for one in both - {moved}] == [f"{start}T10:00:00"]

    listed = reminders.get_by_role("listitem")
    cancel = reminders.get_by_role("button", name="Cancel").first
    await double_tap(page, cancel, lambda: expect(listed).to_have_count(1))
    await button(page, "Undo").click()
    await expect(listed).to_have_count(2)
    assert set(agenda.appointments) == both

    await button(page, "Add a timer").click()
    await submit(page, "Start", Hours="200")
    await expect(page.get_by_role("dialog")).to_contain_text("168 hours at most")
    await button(page.get_by_role("dialog"), "Cancel").click()
    await button(page, "Add an alarm").click()
    await submit(page, "Save", Time="10:00", Date="2300-01-01")
    await expect(page.get_by_role("dialog")).to_contain_text(
        "Day must be in a year from 1970 to 2199."
    )

    await button(page.get_by_role("dialog"), "Cancel").click()
    await visit(page, "Lists")
    await button(page, "New list").click()
    await submit(page, "Start", Name="Zoë's list")
    await expect(card(page, "Zoë's")).to_be_visible()
