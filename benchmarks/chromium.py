"""The system's Chromium, which can reach only this machine."""

import contextlib
import shutil
from collections.abc import AsyncIterator
from pathlib import Path

from playwright.async_api import Browser, BrowserContext, async_playwright

from roomtone.errors import Failure

_FEATURES_OFF = (
    # Each window would start a renderer for an address bar that nobody sees.
    "WebUIOmniboxPopup,WebUIOmniboxAimPopup,WebUIOmniboxFullPopup,PreloadTopChromeWebUI",
    # This list replaces Playwright's, which has these.
    "DestroyProfileOnBrowserClose,HttpsUpgrades,HttpsFirstBalancedModeAutoEnable,PaintHolding",
)
_FLAGS = (
    f"--disable-features={','.join(_FEATURES_OFF)}",
    "--disable-gpu",
    "--no-proxy-server",
    "--host-resolver-rules=MAP *.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1,"
    " EXCLUDE localhost",
    "--use-fake-device-for-media-stream",
)


@contextlib.asynccontextmanager
async def chromium(*flags: str) -> AsyncIterator[Browser]:
    async with (
        async_playwright() as driver,
        await driver.chromium.launch(executable_path=_program(), args=[*_FLAGS, *flags]) as browser,
    ):
        yield browser


@contextlib.asynccontextmanager
async def chromium_with_profile(folder: Path) -> AsyncIterator[BrowserContext]:
    """Any other window is a private one, from which no app can be installed."""
    async with async_playwright() as driver:
        launch = driver.chromium.launch_persistent_context
        async with await launch(folder, executable_path=_program(), args=_FLAGS) as context:
            yield context


def _program() -> str:
    if not (program := shutil.which("chromium")):
        raise Failure("This needs Chromium. On Debian, run `sudo apt install chromium`.")
    return program
