"""Saving a connection from the command line. A running hub notices the files by itself."""

import asyncio
from collections.abc import Coroutine
from typing import Any, TypeVar

from roomtone.errors import Failure
from roomtone.logs import printable
from roomtone_hub.settings.change import Change
from roomtone_hub.settings.refusals import Refused

Result = TypeVar("Result")


def checking(work: Coroutine[Any, Any, Result]) -> Result:
    try:
        return asyncio.run(work)
    except Refused as why:
        raise Failure(str(why)) from None


def save(change: Change) -> None:
    change.write()
    for line in (f"{change.summary}.", *change.notes):
        print(printable(line))
