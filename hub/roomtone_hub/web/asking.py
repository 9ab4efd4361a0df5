"""What a typed command must satisfy, over the API and in a dry run alike."""

from collections.abc import Collection

MAX_TEXT_LENGTH = 1000


def checked_text(text: str) -> str:
    if len(text) > MAX_TEXT_LENGTH:
        raise ValueError(f"That is over {MAX_TEXT_LENGTH} characters. Type one command at a time.")
    return text


def checked_room(written: str, rooms: Collection[str]) -> str:
    """A house with no rooms yet takes any, so that a new hub can be tried at once."""
    # `roomtone ask` checks only the text, and these would slow its start.
    from roomtone_hub.config.fields import did_you_mean, room_name
    from roomtone_hub.support.words import name_key

    room = room_name(written)
    if room not in rooms and (same := [one for one in rooms if name_key(one) == name_key(room)]):
        return min(same)
    if rooms and room not in rooms:
        hint = did_you_mean(room, rooms) or "."
        raise ValueError(f'There is no room "{room}"{hint} Rooms: {", ".join(sorted(rooms))}.')
    return room
