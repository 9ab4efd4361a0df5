"""How commands show what the hub lists."""

from collections.abc import Iterable

from rich.console import Console
from rich.table import Table

from roomtone.client import Json
from roomtone.logs import printable


def print_table(headings: Iterable[str], rows: Iterable[Iterable[str]]) -> None:
    table = Table(box=None, pad_edge=False)
    for heading in headings:
        table.add_column(heading, overflow="fold")
    for cells in rows:
        table.add_row(*map(printable, cells))
    Console(markup=False, emoji=False, highlight=False).print(table)


def describe_reading(reading: Json) -> str:
    if reading["quantity"] == "presence":
        text = "occupied" if reading["value"] else "empty"
    else:
        text = f"{round(reading['value'], 1):g} {reading['unit']}".replace(" %", "%")
    return f"{text} (stale)" if reading["stale"] else text
