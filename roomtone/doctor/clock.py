"""Whether this machine knows what time it is. A Pi has no battery to keep that."""

from datetime import UTC, datetime, tzinfo
from pathlib import Path

from roomtone.doctor.finding import Finding
from roomtone_hub.store.wall_clock import (
    DAY_S,
    LONGEST_USUAL_ABSENCE_S,
    SET_THE_CLOCK,
    has_network_time,
)

SLACK_S = 60
_CURE = f"Alarms will ring at the wrong time. {SET_THE_CLOCK}"


def check_clock(
    zone: tzinfo | None, written_earlier: Path, is_stopped_hubs: bool = False
) -> Finding:
    now = datetime.now(UTC).astimezone(zone)
    shows = f"It is {now:%Y-%m-%d %H:%M} in {now.tzinfo}"
    age_s = now.timestamp() - written_earlier.stat().st_mtime if written_earlier.exists() else 0
    if age_s < -SLACK_S:
        return Finding("Clock", False, f"{shows}, before {written_earlier} was written. {_CURE}")
    match has_network_time():
        case True:
            return Finding("Clock", True, f"{shows}, by network time.")
        case False:
            return Finding("Clock", False, f"{shows}, and nothing keeps that right. {_CURE}")
    if is_stopped_hubs and age_s > LONGEST_USUAL_ABSENCE_S:
        since = f"{age_s / DAY_S:,.0f} days after the hub last ran"
        return Finding("Clock", False, f"{shows}, {since}. If that is wrong: {SET_THE_CLOCK}")
    return Finding("Clock", None, f"{shows}. This system does not say whether that is kept right.")
