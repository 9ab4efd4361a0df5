"""A satellite with no I/O: audio, buttons and the hub's events go in, and events come out.

Audio is sent only in the `STREAMING` states or an open call, and never when muted or unlinked.
"""

from roomtone_protocols.wire import link
from roomtone_protocols.wire.framing import Event
from roomtone_satellite.core import chimes, fields, music, states
from roomtone_satellite.core.alarm_clock import AlarmClock
from roomtone_satellite.core.call import DEAF_AFTER_MS
from roomtone_satellite.core.player import Player, Reply
from roomtone_satellite.core.pre_roll import BYTES_PER_MS, PreRoll
from roomtone_satellite.core.readings import RecentReadings
from roomtone_satellite.core.room import Room, VoiceTrigger
from roomtone_satellite.core.wake import WakeTrigger

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

ALARM_VOLUME = 50  # at least
CHIME_ECHO_MS = 300
SIGNAL_STEP_DB = 4  # a steady signal wobbles by less


class Satellite:
    cancels_music = True  # from its microphone; if not, the music gives way to a talker entirely

    def __init__(
        self,
        wake_word: str,
        wake_threshold: float,
        speaker_rate: int,
        mix: "music.Mix | None" = None,
    ) -> None:
        self.music = music.Music(speaker_rate, mix, self._send) if mix else None
        self.player = Player(speaker_rate, self._send, self._drained)
        self._wake_chime = chimes.wake(speaker_rate)
        self.state = states.IDLE
        self.muted = False
        self.fault: str | None = None
        self._signal_dbm: int | None = None
        self._away_chime = chimes.hub_away(speaker_rate)
        self.alarms = AlarmClock()
        self._alarm_chime = chimes.alarm(speaker_rate)
        self.call = self.player.call
        self._wake_word = wake_word
        self._to_hub: Callable[[Event], None] | None = None
        self._room = Room()
        self._wake = WakeTrigger(wake_threshold)
        self._voice = VoiceTrigger(self._room)
        self._recent = PreRoll()
        self._readings = RecentReadings()
        self._state_ms = 0
        self._since_chime_ms = CHIME_ECHO_MS
        self._mic = 0
        self._cause = ""  # of the latest opening
        self._newest_reply = 0

    @property
    def connected(self) -> bool:
        return self._to_hub is not None

    @property
    def light(self) -> str:
        """One of muted, fault, away, listening, speaking, thinking, ringing, call and idle."""
        if self.muted:
            return "muted"
        if self.fault:
            return "fault"
        if not self.connected:
            return "away"
        if self.player.speaking and self.state != states.LISTENING:
            return "speaking"
        if self.state in states.ENGAGED:
            return self.state
        if not self.call.is_under_way:
            return states.IDLE
        return "call" if self.call.is_open else "ringing"

    @property
    def gain_db(self) -> int:
        """What the board should add to the microphone's audio, after measuring its level."""
        return self._room.gain_db

    @property
    def awaits_voice(self) -> bool:
        """While this is false, a board can save the work of detecting speech."""
        if self.call.is_open:
            return False
        if reply := self.player.reply:
            return reply.talk_over and not reply.paused
        return self.state == states.LINGERING and not self._deafened

    @property
    def on_the_line(self) -> bool:
        """A call gives way to a turn, a reply and a ring."""
        return self.call.is_announced and self.state == states.IDLE and self.player.is_free

    @property
    def _deafened(self) -> bool:
        return self.music is not None and self.music.sounding and not self.cancels_music

    # From the board

    def hear(self, block: bytes, level_db: int, wake_score: float, speech: float) -> None:
        """Take the microphone's next block, with what the board's detectors made of it."""
        ms = len(block) // BYTES_PER_MS
        self._pass_time(ms)
        if self.muted:
            return
        self._recent.write(block)
        if self.state in states.STREAMING:
            self._stream(block)
        elif self.on_the_line:
            self._stream_to_call(block)
        if self.call.has_far_voice:  # it must not wake us, nor be in a wake's pre-roll
            self._wake.rest(DEAF_AFTER_MS)
            self._recent.keep_last(0)

        reply = self.player.reply
        if reply and not reply.paused:
            if reply.names_us:
                self._wake.rest()
        elif self.player.chimed or self.call.sounding:
            self._since_chime_ms = 0
        elif self._since_chime_ms < CHIME_ECHO_MS:
            self._since_chime_ms += ms
        elif not self._deafened:  # our own sounds say nothing of the room or the talker
            self._room.hear(level_db, ms)
        voice = self._voice.hear(speech, level_db, ms, self.player.speaking)
        if cause := self._wake.hear(wake_score, ms):
            self._open(cause)
        elif voice and self.awaits_voice:
            self._open(link.VOICE)

    def add_music(self, block: memoryview, in_air_after_us: int) -> None:
        """Call it after `Player.fill`. Ducking follows from the state, so it ends as that does."""
        if not self.music:
            return
        level, is_ringing = music.FULL, self.alarms.ringing or self.call.is_under_way
        if self.call.is_open or (self.state == states.LISTENING and not self.cancels_music):
            level = music.SILENT
        elif self.state in states.ENGAGED or self.player.reply or is_ringing:
            level = music.DUCKED
        self.music.fill(block, in_air_after_us, self.player.volume, level)

    def tick(self, ms: int) -> None:
        """Call it about once a second, with the time that has passed."""
        self.alarms.pass_time(ms, self.connected)
        self.player.least_volume = ALARM_VOLUME if self.alarms.ringing else 0
        if self.alarms.ringing:
            self.player.chime(self._alarm_chime)

    def press_button(self) -> None:
        if self.call.is_under_way:
            self._give_up()
            self.player.flush()
            self.call.press_button()
            return
        if self.music:
            self.music.pause()
        if self._stop_alarm():
            return
        if self.muted:
            self.player.flush()  # a ringing timer can still be stopped
        elif self.state == states.LISTENING:
            self._give_up()
            self.player.flush()
        else:
            self._open(link.BUTTON)

    def hand_near(self) -> None:
        """Stops a ring or a reply, and starts nothing."""
        self._stop_alarm()
        self.player.flush()

    def report(self, quantity: str, value: float) -> None:
        self._readings.add(quantity, value)
        self._send_reading(quantity, value)

    def set_muted(self, muted: bool) -> None:
        if muted == self.muted:
            return
        self.muted = muted
        if muted:
            self._give_up()
            self.call.hang_up()
            self._recent.wipe()
            self._wake.rest()
            if not self.player.speaking:
                self.player.flush()  # the hub will never hear enough to resume it
        self._send_status()

    def set_fault(self, fault: "str | None") -> None:
        if fault != self.fault:
            self.fault = fault
            self._send_status()

    def set_signal(self, dbm: "int | None") -> None:
        was = self._signal_dbm
        if dbm != was and (dbm is None or was is None or abs(dbm - was) >= SIGNAL_STEP_DB):
            self._signal_dbm = dbm
            self._send_status()

    # From the link

    def link_up(self, send: "Callable[[Event], None]") -> None:
        self._to_hub, self._newest_reply = send, 0
        self._send_status()
        for quantity, value in self._readings.latest().items():
            self._send_reading(quantity, value)

    def link_down(self) -> None:
        self._to_hub = None
        self.call.hang_up()
        if self.music:
            self.music.link_down()
        if self.state in (states.LISTENING, states.THINKING):
            self.player.chime(self._away_chime)  # someone is waiting for an answer
        self._give_up()
        self.player.flush()

    def receive(self, event: Event) -> None:
        kind, data, reply = event.type, event.data, self.player.reply
        if kind == link.SETTINGS and "volume" in data:
            self.player.volume = max(0, min(100, fields.number(event, "volume")))
        elif self.music and kind in link.MUSIC_EVENTS:
            self.music.receive(event)
        elif kind == link.CALL_CHUNK and self.on_the_line:
            self.call.add(event.payload)
        elif kind == link.CALL:
            self.call.follow_hub(data.get("state"), self.muted)
            if self.call.is_open and self.state not in states.ENGAGED:
                self._give_up()
        elif kind == link.ALARMS:
            self.alarms.set(event)
        elif kind == link.TURN_ENDED:
            self._follow(states.ANSWERED)
        elif kind == link.AUDIO_START:
            self._start_reply(event)
        elif kind == link.STOP_LISTENING and data.get("mic") == self._mic:
            self._follow(states.HEARD if data.get("heard") else states.NOT_HEARD)
        elif kind == link.WAKE_CONFIRMED and data.get("mic") == self._mic:
            if self._follow(link.WAKE_CONFIRMED):
                self._attend()
        elif reply and data.get("reply") == reply.number:
            self._steer(reply, event)

    # Listening

    def _follow(self, happening: str) -> bool:
        """Apply the rule for `happening`, if there is one."""
        state = states.RULES.get((self.state, happening))
        if state:
            self._enter(state)
        return state is not None

    def _enter(self, state: str) -> None:
        if self.state in states.STREAMING and state not in states.STREAMING:
            self._room.end_turn(state == states.THINKING, addressed=self._cause != link.VOICE)
        self.state, self._state_ms = state, 0

    def _stop_alarm(self) -> bool:
        if was_ringing := self.alarms.stop():
            self.player.chime(b"")
        return was_ringing

    def _open(self, cause: str) -> None:
        stops_alarm = cause == link.WAKE_WORD and self._stop_alarm()
        if not self.connected:
            if cause in (link.WAKE_WORD, link.BUTTON) and not stops_alarm:
                self.player.chime(self._away_chime)
            return
        if self.call.is_open and cause not in states.IN_A_CALL:
            return
        if self.muted or not self._follow(cause):
            return
        self.call.drop()
        self._mic += 1
        self._cause = cause
        self._send_opening(self._recent.ms_for(cause))
        if cause == link.VOICE:
            self.player.pause()
        elif cause in (link.WAKE_WORD, link.BUTTON):
            self._attend()

    def _send_opening(self, pre_roll_ms: int) -> None:
        self._room.begin_turn(pre_roll_ms)
        woken = self._cause in (link.WAKE_WORD, link.DOUBTFUL_WAKE)
        opening = {
            "mic": self._mic,
            "cause": self._cause,
            "wake_word": self._wake_word if woken else None,
            "pre_roll_ms": pre_roll_ms,
            "noise_db": min(0, self._room.usual_db + self.gain_db),
            "loud_db": min(0, self._room.loud_db + self.gain_db),
            "sustained_db": min(0, self._room.sustained_db + self.gain_db),
        }
        self._send(Event(link.LISTENING, opening))
        for chunk in self._recent.chunks(pre_roll_ms):
            self._send_audio(chunk)

    def _attend(self) -> None:
        self.player.flush()
        self.player.chime(self._wake_chime)

    def _give_up(self) -> None:
        if self.state in states.STREAMING:
            self._send(Event(link.MICROPHONE_CLOSED, {"mic": self._mic}))
        self._enter(states.IDLE)

    def _pass_time(self, ms: int) -> None:
        self._readings.pass_time(ms)
        self.call.pass_time(ms, self.player.is_free and self.state not in states.ENGAGED)
        if self.state in states.DEADLINE_MS and self._state_ms >= states.DEADLINE_MS[self.state]:
            self._give_up()
        reply = self.player.reply
        forgotten = reply and reply.paused and self.state not in states.STREAMING
        if forgotten and self._state_ms >= states.PAUSED_DEADLINE_MS:
            self.player.flush()
        if forgotten or self.state != states.IDLE:
            self._state_ms += ms

    # Speaking

    def _start_reply(self, event: Event) -> None:
        number, data = fields.number(event, "reply"), event.data
        if number < self._newest_reply:
            return
        self._newest_reply = number
        names_us = self._names_us(event)
        self.player.start(Reply(number, bool(data.get("talk_over")), data.get("then"), names_us))
        self._room.settle()
        self._voice.forget()
        if self.state == states.LINGERING:
            self._enter(states.IDLE)
        self._follow(states.ANSWERED)

    def _names_us(self, event: Event) -> bool:
        """The name alone is often enough for a detector, whatever comes before it."""
        text = event.data.get("text")
        return text is not None and self._wake_word.split()[-1] in str(text).lower()

    def _steer(self, reply: Reply, event: Event) -> None:
        if event.type == link.AUDIO_CHUNK:
            reply.names_us = reply.names_us or self._names_us(event)
            self.player.add(event.payload)
        elif event.type == link.AUDIO_STOP:
            reply.complete = True
        elif event.type == link.FLUSH:
            self.player.flush()
        elif event.type == link.RESUME:
            reply.paused = False
            self._voice.rest()

    def _drained(self, reply: Reply) -> None:
        if reply.then == link.THEN_LISTEN:
            self._open(link.FOLLOW_UP)
        elif reply.then == link.THEN_LINGER and not self.muted and not self.call.is_open:
            self._follow(states.LINGER)

    # To the hub

    def _send(self, event: Event) -> None:
        if self._to_hub:
            self._to_hub(event)

    def _stream(self, block: bytes) -> None:
        """Send audio as it is heard. A board that has another way to do so overrides this."""
        self._send_audio(block)

    def _stream_to_call(self, block: bytes) -> None:
        self._send(Event(link.CALL_CHUNK, {}, block))

    def _send_reading(self, quantity: str, value: float) -> None:
        self._send(Event(link.READING, {"quantity": quantity, "value": value}))

    def _send_audio(self, audio: bytes) -> None:
        self._send(Event(link.AUDIO_CHUNK, {"mic": self._mic}, audio))

    def _send_status(self) -> None:
        status = Event(link.STATUS, {"muted": self.muted, "fault": self.fault})
        if self._signal_dbm is not None:
            status.data["signal_dbm"] = self._signal_dbm
        self._send(status)
