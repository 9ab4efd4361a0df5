"""How every benchmark ends: a table for people, then one line of JSON for programs."""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from rich.console import Console
from rich.table import Table


def report(title: str, figures: Mapping[str, Any], targets: Mapping[str, str]) -> None:
    """Figures may nest; a nested figure's target is keyed "outer.inner"."""
    table = Table("figure", "measured", "target", title=title, title_justify="left")
    for name, value in _flattened(figures):
        shown = f"{round(value, 4):g}" if isinstance(value, float) else str(value)
        table.add_row(name, "-" if value is None else shown, targets.get(name, ""))
    Console(markup=False, emoji=False, highlight=False).print(table)
    print(json.dumps(figures, default=lambda number: number.item()))  # numpy's own numbers


def percentile(values: Sequence[float], rank: float) -> int | None:
    """Return it as a whole number, or None if nothing was measured."""
    return round(float(np.percentile(values, rank))) if len(values) else None


def _flattened(figures: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in figures.items():
        if isinstance(value, Mapping):
            yield from _flattened(value, f"{prefix}{name}.")
        else:
            yield f"{prefix}{name}", value
