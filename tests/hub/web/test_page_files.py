import posixpath
import re

from tests.kit.paths import ROOT

WEB = ROOT / "hub/roomtone_hub/web"


def imported_by(path):
    """Itself, and every module that must have come before it can run."""
    source = (WEB / path.removeprefix("/")).read_text(encoding="utf-8")
    names = re.findall(r'^import [^;]*?"(.+?)";', source, re.MULTILINE)
    paths = (posixpath.normpath(f"{path}/../{name}") for name in names)
    return {path}.union(*map(imported_by, paths))


def test_the_first_screen_asks_for_all_its_modules_at_once_and_for_no_others():
    page = (WEB / "static/index.html").read_text(encoding="utf-8")
    asked = set(re.findall(r'"(/static/\S+\.js)"', page))
    assert asked == imported_by("/static/app.js") | imported_by("/static/views/rooms.js")
