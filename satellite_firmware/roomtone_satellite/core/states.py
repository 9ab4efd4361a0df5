"""The rules of a satellite's microphone. A pair that is not in the table changes nothing.

The speaker is apart from this: a reply can play in any state.
"""

from roomtone_protocols.wire.link import (
    BUTTON,
    DOUBTFUL_WAKE,
    FOLLOW_UP,
    VOICE,
    WAKE_CONFIRMED,
    WAKE_WORD,
)

IDLE = "idle"
CHECKING = "checking"  # streaming a doubtful wake, with no chime or light
LISTENING = "listening"
THINKING = "thinking"
LINGERING = "lingering"  # not streaming, but a voice needs no wake word

# What can happen, besides the link's causes for opening a microphone.
HEARD = "heard"
NOT_HEARD = "not heard"
ANSWERED = "answered"  # a reply began, or the hub said that none will
LINGER = "linger"

# fmt: off
RULES = {
    (IDLE,      WAKE_WORD):      LISTENING,
    (IDLE,      DOUBTFUL_WAKE):  CHECKING,
    (IDLE,      BUTTON):         LISTENING,
    (IDLE,      VOICE):          LISTENING,
    (IDLE,      FOLLOW_UP):      LISTENING,
    (IDLE,      LINGER):         LINGERING,

    (CHECKING,  WAKE_CONFIRMED): LISTENING,
    (CHECKING,  WAKE_WORD):      LISTENING,
    (CHECKING,  BUTTON):         LISTENING,
    (CHECKING,  VOICE):          LISTENING,
    (CHECKING,  FOLLOW_UP):      LISTENING,
    (CHECKING,  HEARD):          THINKING,
    (CHECKING,  NOT_HEARD):      IDLE,

    (LISTENING, WAKE_WORD):      LISTENING,
    (LISTENING, FOLLOW_UP):      LISTENING,
    (LISTENING, BUTTON):         IDLE,
    (LISTENING, HEARD):          THINKING,
    (LISTENING, NOT_HEARD):      IDLE,

    (THINKING,  WAKE_WORD):      LISTENING,
    (THINKING,  DOUBTFUL_WAKE):  CHECKING,
    (THINKING,  BUTTON):         LISTENING,
    (THINKING,  VOICE):          LISTENING,
    (THINKING,  FOLLOW_UP):      LISTENING,
    (THINKING,  ANSWERED):       IDLE,

    (LINGERING, WAKE_WORD):      LISTENING,
    (LINGERING, DOUBTFUL_WAKE):  CHECKING,
    (LINGERING, BUTTON):         LISTENING,
    (LINGERING, VOICE):          LISTENING,
}
# fmt: on

STREAMING = (CHECKING, LISTENING)
IN_A_CALL = (WAKE_WORD, FOLLOW_UP)  # no other opening, or the talk would be transcribed
ENGAGED = (LISTENING, THINKING)  # music is ducked

# Whatever event is lost, each state gives way to IDLE after this long.
DEADLINE_MS = {CHECKING: 5000, LISTENING: 40_000, THINKING: 30_000, LINGERING: 3000}
PAUSED_DEADLINE_MS = 5000  # for a reply that is still paused after the microphone has closed
