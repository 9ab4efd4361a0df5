"""The system's Firefox, over Marionette. It blocks, so a test drives it from a thread."""

import shutil
import subprocess
from contextlib import contextmanager

from marionette_driver import By, Wait
from marionette_driver.errors import MarionetteException, TimeoutException
from marionette_driver.marionette import Marionette

from benchmarks.scratch_house import free_port

PROGRAM = "firefox-esr"
PATIENCE_S = 60  # only a failing test waits this long
_PREFERENCES = {
    "media.navigator.streams.fake": "true",
    "media.navigator.permission.disabled": "true",
    "media.cubeb.force_mock_context": "true",  # with no sound card, a page's audio never starts
    "ui.prefersReducedMotion": 1,
    "fission.autostart": "false",  # each process costs CPU
    "dom.ipc.processPrelaunch.enabled": "false",
    # It looks up no name, and connects only to loopback.
    "network.dns.disabled": "true",
    "network.captive-portal-service.enabled": "false",
    "network.connectivity-service.enabled": "false",
    "network.proxy.type": 0,
}


@contextmanager
def firefox(profile):
    port = free_port()
    profile.mkdir()
    preferences = _PREFERENCES | {"marionette.port": port}
    lines = (f'user_pref("{name}", {value});\n' for name, value in preferences.items())
    (profile / "user.js").write_text("".join(lines))
    command = [shutil.which(PROGRAM), "--headless", "--marionette", "--no-remote", "--profile"]
    with subprocess.Popen([*command, profile, "about:blank"]) as process:
        try:
            driver = Marionette(port=port, startup_timeout=PATIENCE_S)
            driver.raise_for_port(PATIENCE_S)
            driver.start_session()
            yield Window(driver)
            driver.delete_session()
        finally:
            process.terminate()


class Window:
    """Each step waits until it can be taken. A control is known by its label or its words."""

    def __init__(self, driver):
        self.driver = driver

    def click(self, name):
        self._on(name, lambda control: control.click())

    def type(self, name, keys):
        self._on(name, lambda control: control.send_keys(keys))

    def see(self, words):
        self._until(lambda: words in self._text(), words)

    def visit(self, title):
        self.click(title)
        is_drawn = "return !!document.querySelector('main h1') && document.title"
        self._until(lambda: self.driver.execute_script(is_drawn) == f"{title} · Roomtone", title)

    def _on(self, name, act):
        named = f'@aria-label="{name}" or normalize-space()="{name}" or ../span="{name}"'
        control = f"//*[self::a or self::button or self::input or self::textarea][{named}]"
        in_reach = f"//dialog{control} | //body[not(dialog)]{control}"
        self._until(lambda: act(self.driver.find_element(By.XPATH, in_reach)) or True, name)

    def _until(self, step, what):
        wait = Wait(self.driver, PATIENCE_S, 0.05, ignored_exceptions=MarionetteException)
        try:
            wait.until(lambda _: step())
        except TimeoutException as error:
            raise AssertionError(f"Firefox never got to {what!r} in:\n{self._text()}") from error

    def _text(self):
        return self.driver.execute_script("return document.body.innerText") or ""  # mid-load
