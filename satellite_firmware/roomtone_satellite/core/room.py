"""How loud the room has been, and so whether a voice is someone talking to us or the TV."""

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
SPEECH_MS = 20  # this much speech, all of it loud enough, interrupts
ABOVE_ROOM_DB = 4
# In a room this near the last command's level, a voice must be about as loud as that command.
BUSY_WITHIN_DB = 15
BELOW_TALKER_DB = 6
TV_UNDER_TALKER_DB = 10
PEAK_FALL_DB_PER_MS = 0.1  # the voice detector lags the level
REST_MS = 500  # the rest of a cough must not pause the reply again


class Room:
    """Keeps the room's own sound apart from the turns that are spoken in it."""

    def __init__(self) -> None:
        self._background: list[tuple[int, int]] = []  # the mean and peak level of each slot
        self._turn: list[tuple[int, int]] | None = None
        self._talker_db = 0
        self._slot_ms, self._slot_sum, self._slot_peak = 0, 0, SILENCE_DB
        self._settled_db, self._going_on_ms = SILENCE_DB, 0
        self.interrupting_db = SILENCE_DB

    @property
    def usual_db(self) -> int:
        return _percentile(
            [mean for mean, _ in self._background or self._turn or []], USUAL_PERCENTILE
        )

    @property
    def loud_db(self) -> int:
        """The talker may have been chatting here too, so this never comes near their level."""
        return min(_loud_db(self._background), self._talker_db - TV_UNDER_TALKER_DB)

    @property
    def gain_db(self) -> int:
        """Follows the last command's level, so it changes only as a turn's audio ends."""
        return max(0, min(MAX_GAIN_DB, QUIET_TALKER_DB - self._talker_db))

    def hear(self, level_db: int, ms: int) -> None:
        self._slot_ms += ms
        self._slot_sum += level_db * ms
        self._slot_peak = max(self._slot_peak, level_db)
        if self._slot_ms >= SLOT_MS:
            slots = self._background if self._turn is None else self._turn
            if self._turn is None and self._going_on_ms > 0 and len(slots) >= KNOWN_SLOTS:
                self._going_on_ms -= self._slot_ms
                self._slot_peak = min(self._slot_peak, self._settled_db)
            slots.append((round(self._slot_sum / self._slot_ms), self._slot_peak))
            if len(slots) > REMEMBERED_SLOTS:
                slots.pop(0)
            self._slot_ms, self._slot_sum, self._slot_peak = 0, 0, SILENCE_DB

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
            self._talker_db = _loud_db(turn)
        self.settle()

    def settle(self) -> None:
        """Work out `interrupting_db` afresh; it is too much work for every block."""
        self._settled_db, self._going_on_ms = _loud_db(self._background), GOING_ON_MS
        busy = self.loud_db > self._talker_db - BUSY_WITHIN_DB
        self.interrupting_db = (
            self._talker_db - BELOW_TALKER_DB if busy else self.loud_db + ABOVE_ROOM_DB
        )


class VoiceTrigger:
    def __init__(self, room: Room) -> None:
        self._room = room
        self._peak_db: float = SILENCE_DB
        self._speech_ms = 0
        self._rest_ms = 0

    def hear(self, speech_probability: float, level_db: int, ms: int, over_reply: bool) -> bool:
        """Is someone talking, louder than the room has been?"""
        self._peak_db = max(level_db, self._peak_db - PEAK_FALL_DB_PER_MS * ms)
        self._rest_ms = max(0, self._rest_ms - ms)
        loud = self._peak_db >= self._room.interrupting_db
        enough = SPEECH_PROBABILITY_OVER_REPLY if over_reply else SPEECH_PROBABILITY
        speech = loud and speech_probability >= enough and not self._rest_ms
        self._speech_ms = self._speech_ms + ms if speech else 0
        return self._speech_ms >= SPEECH_MS

    def rest(self) -> None:
        self._rest_ms = REST_MS


def _loud_db(slots: "list[tuple[int, int]]") -> int:
    return _percentile([peak for _, peak in slots], LOUD_PERCENTILE)


def _percentile(levels: "list[int]", percent: int) -> int:
    return sorted(levels)[(len(levels) - 1) * percent // 100] if levels else SILENCE_DB
