"""The events and limits of the link to our own satellites (docs/reference/link.md)."""

VERSION = 1
DEFAULT_PORT = 8721
SERVICE_TYPE = "_roomtone._tcp.local."
CERTIFICATE_NAME = "roomtone-hub"  # fixed, so that the hub may change its address

MICROPHONE_RATE = 16_000
PING_EVERY_MS = 1000
SILENT_LINK_MS = 5000  # either side hangs up after this long without an event
POSITION_EVERY_MS = 200
MAX_PRE_ROLL_MS = 3000
OVERHEARD_MS = 20  # the audio in each such event
MAX_LEAD_MS = 2000  # the hub sends speech no further ahead of the reported position
MAX_ALARMS = 8  # that a satellite is told of
ALARM_AHEAD_MS = 7 * 86_400_000
ALARM_LATE_MS = 3_600_000  # later than this, an alarm is missed and is not rung
ALARM_RINGS_MS = 300_000
MUSIC_LEAD_MS = 1500  # the hub sends music no further ahead of its time
MUSIC_FULL_GAIN = 1 << 15
CLOCK_WRAP_US = 1 << 29  # so that a satellite's time stays a small integer on a board

# From the satellite
HELLO = "hello"
LISTENING = "listening"
MICROPHONE_CLOSED = "microphone-closed"
POSITION = "position"
PLAYED = "played"
STATUS = "status"
READING = "reading"
OVERHEARD = "overheard"
PING = "ping"
MUSIC_PAUSE = "music-pause"
ANSWER = "answer"
HANG_UP = "hang-up"
PAIR = "pair"  # only through a broker, as is PAIRED

# From the hub
WELCOME = "welcome"
REFUSED = "refused"
PAIRED = "paired"
WAKE_CONFIRMED = "wake-confirmed"
STOP_LISTENING = "stop-listening"
AUDIO_START = "audio-start"
AUDIO_STOP = "audio-stop"
RESUME = "resume"
FLUSH = "flush"
TURN_ENDED = "turn-ended"
SETTINGS = "settings"
VOICE_HEARD = "voice-heard"
WAKE_HEARD = "wake-heard"
ALARMS = "alarms"
PONG = "pong"
MUSIC_CHUNK = "music-chunk"
MUSIC_STOP = "music-stop"
CALL = "call"

# Both ways
AUDIO_CHUNK = "audio-chunk"
CALL_CHUNK = "call-chunk"
CLOCK = "clock"
UPDATE_PREFIX = "update-"  # of the events in protocols/roomtone_protocols/wire/update.py

MUSIC_EVENTS = (CLOCK, MUSIC_CHUNK, MUSIC_STOP)  # from the hub

# Why a microphone opened
WAKE_WORD = "wake-word"
DOUBTFUL_WAKE = "doubtful-wake"
BUTTON = "button"
VOICE = "voice"
FOLLOW_UP = "follow-up"

# How far a call has got
CALL_CALLING = "calling"
CALL_RINGING = "ringing"
CALL_OPEN = "open"
CALL_ENDED = "ended"

# What a satellite does once a reply has drained
THEN_LISTEN = "listen"
THEN_LINGER = "linger"
