"""Telling the user how to add an extra to this very installation."""

import json
import shlex
import sys
from collections.abc import Sequence
from importlib.metadata import distribution
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from roomtone_hub.support.errors import StartupError


def explain_missing(module: str, extras: Sequence[str]) -> str:
    """Return the cure for a missing module, or nothing if no extra can be the cure."""
    package = module.partition(".")[0]
    if not package or sys.modules.get(package):  # the package is there: the import is wrong
        return ""
    wanted = package if package == "supertonic" else ",".join(extras)
    return _advice("This", wanted, package)


def require_extra(feature: str, extra: str, package: str) -> None:
    if not find_spec(package):
        raise StartupError(_advice(feature, extra, package))


def _advice(feature: str, extras: str, package: str) -> str:
    origin = json.loads(distribution("roomtone").read_text("direct_url.json") or "{}")
    lack = f"{feature} needs Roomtone's [{extras}] extra ({package} is missing)."
    return f"{lack} {install_advice(extras, origin)}"


def install_advice(extras: str, origin: dict[str, object]) -> str:
    """Roomtone is on no package index, so name the place that it came from (PEP 610)."""
    if find_spec("pip"):
        installer = [sys.executable, "-m", "pip", "install"]
    else:
        installer = ["uv", "pip", "install", "--python", sys.executable]
    if target := _install_target(extras, origin):
        return f"Install it with:\n  {shlex.join([*installer, *target])}"
    return f"In a clone of Roomtone, run:\n  {shlex.join([*installer, f'.[{extras}]'])}"


def _install_target(extras: str, origin: dict[str, object]) -> list[str]:
    match origin:
        case {"url": url, "vcs_info": {"vcs": vcs, "commit_id": commit}}:
            url = str(url).replace("file:///", "file://localhost/")  # Python 3.11's pip needs it
            return [f"roomtone[{extras}] @ {vcs}+{url}@{commit}"]
        case {"url": str(url)} if not url.startswith("file:"):
            return [f"roomtone[{extras}] @ {url}"]
        case {"url": str(url)} if (path := Path(url2pathname(urlsplit(url).path))).exists():
            editable = origin.get("dir_info") == {"editable": True}
            pinned = ["-c", str(pins)] if (pins := path / "constraints.txt").is_file() else []
            return [*pinned, *["-e"] * editable, f"{path}[{extras}]"]
    return []
