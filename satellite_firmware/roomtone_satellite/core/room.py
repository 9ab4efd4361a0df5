"""How loud the room has been, and so whether a voice is someone talking to us or the TV."""

import math

SLOT_MS = 200
REMEMBERED_SLOTS = 60
USUAL_PERCENTILE = 25  # the level between words, even if people talk most of the time
LOUD_PERCENTILE = 95  # a TV's loudest syllables, but not one slammed door
SILENCE_DB = -100
# Whoever goes on talking after a turn or a reply is not the TV, and may interrupt again.
GOING_ON_MS = 5000
KNOWN_SLOTS = 5

QUIET_TALKER_DB = -26  # the loudest syllables of a quieter one are raised to this
MAX_GAIN_DB = 18

SPEECH_PROBABILITY = 0.5
SPEECH_PROBABILITY_OVER_REPLY = 0.15  # an echo canceller leaves only scraps of a short word
# A TV's loudest syllables are as loud as a talker's. Over a few words, the talker is louder.
SUSTAINED_MS = 650  # any longer, and a lone "stop" would not be enough
SUSTAINED_PERCENTILE = 75
ABOVE_ROOM_DB = 7
BELOW_TALKER_DB = 2  # a voice as loud as the last command interrupts, whatever the room
TALKERS_OWN_WITHIN_DB = 5  # a room this near that level was the talker, chatting
TV_UNDER_TALKER_DB = 10
PEAK_FALL_DB_PER_MS = 0.1  # the voice detector lags the level
REST_MS = 500  # the rest of a cough must not pause the reply again


class Slot:
    """The levels of a short stretch of sound."""

    def __init__(self) -> None:
        self.ms, self.peak_db = 0, SILENCE_DB
        self._sum_db, self._energy = 0, 0.0

    @property
    def mean_db(self) -> int:
        return round(self._sum_db / self.ms)

    @property
    def power(self) -> float:
        return self._energy / self.ms

    def hear(self, level_db: int, ms: int) -> None:
        self.ms += ms
        self.peak_db = max(self.peak_db, level_db)
        self._sum_db += level_db * ms
        self._energy += _power(level_db) * ms


class Room:
    """Keeps the room's own sound apart from the turns that are spoken in it."""

    def __init__(self) -> None:
        self._background: list[Slot] = []
        self._turn: list[Slot] | None = None
        self._talker_db = self._talker_sustained_db = 0
        self._slot, self._going_on_ms = Slot(), 0
        self.sustained_db = self.interrupting_db = SILENCE_DB

    @property
    def usual_db(self) -> int:
        slots = self._background or self._turn or []
        return _percentile([slot.mean_db for slot in slots], USUAL_PERCENTILE)

    @property
    def loud_db(self) -> int:
        """The talker may have been chatting here too, so this never comes near their level."""
        return min(_loud_db(self._background), self._talker_db - TV_UNDER_TALKER_DB)

    @property
    def gain_db(self) -> int:
        """Follows the last command's level, so it changes only as a turn's audio ends."""
        return max(0, min(MAX_GAIN_DB, QUIET_TALKER_DB - self._talker_db))

    def hear(self, level_db: int, ms: int) -> None:
        self._slot.hear(level_db, ms)
        if self._slot.ms < SLOT_MS:
            return
        slot, self._slot = self._slot, Slot()
        slots = self._background if self._turn is None else self._turn
        if self._turn is None and self._going_on_ms > 0 and len(slots) >= KNOWN_SLOTS:
            self._going_on_ms -= slot.ms
            if slot.power > _power(self.interrupting_db):
                return
        slots.append(slot)
        if len(slots) > REMEMBERED_SLOTS:
            slots.pop(0)

    def begin_turn(self, pre_roll_ms: int) -> None:
        if self._turn is None:
            # Just after start-up, the first slot is all that is known of the room.
            start = max(1, len(self._background) - pre_roll_ms // SLOT_MS - 1)
            self._background, self._turn = self._background[:start], self._background[start:]

    def end_turn(self, heard: bool, addressed: bool) -> None:
        """A wake after which nothing was `heard` was only more of the room's own sound.

        Speech that was not `addressed` by wake word or button may have been the TV, or someone
        who will say "stop" again and must then be heard.
        """
        turn, self._turn = self._turn or [], None
        if addressed and not heard:
            self._background = (self._background + turn)[-REMEMBERED_SLOTS:]
        elif addressed and turn:
            self._talker_db, self._talker_sustained_db = _loud_db(turn), max(_sustained_db(turn))
        self.settle()

    def settle(self) -> None:
        """Work out `interrupting_db` afresh; it is too much work for every block."""
        self._going_on_ms, talker_db = GOING_ON_MS, self._talker_sustained_db
        room_db = _percentile(_sustained_db(self._background), SUSTAINED_PERCENTILE)
        if room_db > talker_db - TALKERS_OWN_WITHIN_DB:
            room_db = talker_db - TV_UNDER_TALKER_DB - ABOVE_ROOM_DB
        self.sustained_db = room_db
        self.interrupting_db = min(room_db + ABOVE_ROOM_DB, talker_db - BELOW_TALKER_DB)


class VoiceTrigger:
    def __init__(self, room: Room) -> None:
        self._room = room
        self._peak_db: float = SILENCE_DB
        self._sustained = 0.0  # a power
        self._rest_ms = 0

    def hear(self, speech_probability: float, level_db: int, ms: int, over_reply: bool) -> bool:
        """Is someone talking, louder than the room has been?"""
        self._peak_db = max(level_db, self._peak_db - PEAK_FALL_DB_PER_MS * ms)
        self._rest_ms = max(0, self._rest_ms - ms)
        if self._rest_ms:
            return False
        self._sustained += (_power(level_db) - self._sustained) * ms / SUSTAINED_MS
        least_db = self._room.interrupting_db
        loud = self._peak_db >= least_db and self._sustained >= _power(least_db)
        enough = SPEECH_PROBABILITY_OVER_REPLY if over_reply else SPEECH_PROBABILITY
        return loud and speech_probability >= enough

    def forget(self) -> None:
        """Only what is said from now on can interrupt."""
        self._sustained = _power(self._room.sustained_db)

    def rest(self) -> None:
        self.forget()
        self._rest_ms = REST_MS


def _power(level_db: int) -> float:
    return math.pow(10, level_db / 10)


def _loud_db(slots: "list[Slot]") -> int:
    return _percentile([slot.peak_db for slot in slots], LOUD_PERCENTILE)


def _sustained_db(slots: "list[Slot]") -> "list[int]":
    """Return the level at each slot, as `VoiceTrigger` averages it."""
    levels, power = [], slots[0].power if slots else 0
    for slot in slots:
        power += (slot.power - power) * (1 - math.exp(-slot.ms / SUSTAINED_MS))
        levels.append(round(10 * math.log10(power)))
    return levels


def _percentile(levels: "list[int]", percent: int) -> int:
    return sorted(levels)[(len(levels) - 1) * percent // 100] if levels else SILENCE_DB
