"""How every benchmark ends: a table for people, then one line of JSON for programs."""

import json
import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from operator import eq, ge, gt, le, lt
from typing import Any

import numpy as np
from rich.console import Console
from rich.table import Table

_BOUND = re.compile(r"([<>]=?)? ?(-?[\d.]+)")
_COMPARISONS = {"<": lt, "<=": le, ">": gt, ">=": ge, None: eq}


def report(
    title: str,
    figures: Mapping[str, Any],
    targets: Mapping[str, str],
    details: Mapping[str, Any] | None = None,
) -> None:
    """The program ends with status 1 if a target is missed.

    A target is a number, perhaps after <, <=, > or >=. A nested figure's is keyed "outer.inner".
    The `details` are only in the JSON.
    """
    table = Table("figure", "measured", "target", "", title=title, title_justify="left")
    has_missed = False
    for name, value in _flattened(figures):
        shown = f"{round(value, 4):g}" if isinstance(value, float) else str(value)
        is_missed = name in targets and not _meets(value, targets[name])
        has_missed |= is_missed
        row = name, "-" if value is None else shown, targets.get(name, ""), "missed" * is_missed
        table.add_row(*row)
    Console(markup=False, emoji=False, highlight=False).print(table)
    everything = {**figures, **(details or {})}
    print(json.dumps(everything, default=lambda number: number.item()))  # numpy's own numbers
    if has_missed:
        sys.exit(1)


def _meets(value: Any, target: str) -> bool:
    """What could not be measured meets nothing."""
    if not (bound := _BOUND.fullmatch(target)):
        raise ValueError(f"The target {target!r} is no number.")
    return value is not None and bool(_COMPARISONS[bound[1]](value, float(bound[2])))


def percentile(values: Sequence[float], rank: float) -> int | None:
    """Return it as a whole number, or None if nothing was measured."""
    return round(float(np.percentile(values, rank))) if len(values) else None


def _flattened(figures: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in figures.items():
        if isinstance(value, Mapping):
            yield from _flattened(value, f"{prefix}{name}.")
        else:
            yield f"{prefix}{name}", value
