"""The page's main paths in a second browser. browser/ has the detail, in Chromium."""

import asyncio

import pytest

from roomtone_hub.actions.pin import store_pin
from tests.kit.browser import toy_hub
from tests.kit.every_kind import every_kind

Keys = pytest.importorskip("marionette_driver.keys").Keys  # it is installed on Linux alone

from tests.kit.firefox import PROGRAM, firefox  # noqa: E402

pytestmark = [pytest.mark.real_time, pytest.mark.needs(PROGRAM)]

PIN = "4821"
NOTE_ERRORS = """
    window.problems = [];
    addEventListener("error", ({ message }) => problems.push(message));
    addEventListener("unhandledrejection", ({ reason }) => problems.push(String(reason)));
    addEventListener("securitypolicyviolation", (one) => problems.push(one.violatedDirective));
"""
TITLES = "return [...document.querySelectorAll('nav a')].map((one) => one.innerText)"


def live_a_day(profile, link):
    with firefox(profile) as window:
        window.driver.set_window_rect(width=1280, height=900)
        window.driver.navigate(link)
        window.see("Spare Lock")
        window.driver.execute_script(NOTE_ERRORS, sandbox=None)

        window.click("Spare Switch")
        window.type("Spare Climate target", f"{Keys.END}.5{Keys.ENTER}")
        window.click("Unlock: Spare Lock")
        window.type("PIN", PIN + Keys.ENTER)
        window.see("Unlocked")

        window.click("Chat")
        window.type("Message", f"add milk to the shopping list{Keys.ENTER}")
        window.see("Added milk")
        window.click("Lists")
        window.click("Tick off milk")
        window.click("Undo")
        window.see("It is back")

        window.click("Schedule")
        window.click("Add a timer")
        window.type("Minutes", f"{Keys.END}{Keys.BACK_SPACE}0")
        window.type("Seconds", f"{Keys.END}1{Keys.ENTER}")
        window.see("timer is")
        window.click("Stop")
        window.see("No timers")

        for title in window.driver.execute_script(TITLES):
            window.visit(title)
        assert window.driver.execute_script("return problems", sandbox=None) == []
        window.click("Sign out")
        window.click("Sign out")  # now in the dialog
        window.see("Sign in to Roomtone")


async def test_the_main_paths_work_in_firefox(tmp_path):
    store_pin(tmp_path / "data", PIN)
    async with toy_hub(tmp_path, every_kind()) as hub:
        await asyncio.to_thread(live_a_day, tmp_path / "profile", hub.sign_in_link())
        assert hub.house.state_of("Spare Switch").on
        assert hub.house.state_of("Spare Climate").degrees == 20.5
        assert hub.lists.lists["shopping"] == ("milk",)
        assert not hub.switchboard.rings()
