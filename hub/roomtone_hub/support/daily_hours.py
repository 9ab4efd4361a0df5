"""Hours that come round each day, as the config writes them: "22:00-07:00"."""

import contextlib
import re
from dataclasses import dataclass
from datetime import time
from typing import Self

_HOURS = re.compile(r"(\d\d?)[:.](\d\d) *(?:[-\u2013\u2014]|to) *(\d\d?)[:.](\d\d)")


@dataclass(frozen=True)
class DailyHours:
    """By the clock on the wall, so they keep their place across daylight saving."""

    start: time
    end: time

    @classmethod
    def parse(cls, written: object) -> Self:
        if found := _HOURS.fullmatch(str(written).strip().replace("24:00", "00:00")):
            figures = [int(figure) for figure in found.groups()]
            with contextlib.suppress(ValueError):
                start, end = time(figures[0], figures[1]), time(figures[2], figures[3])
                if start != end:
                    return cls(start, end)
        raise ValueError('must be two different times on the 24-hour clock, like "22:00-07:00"')

    def __contains__(self, moment: time) -> bool:
        if self.start < self.end:
            return self.start <= moment < self.end
        return moment >= self.start or moment < self.end
